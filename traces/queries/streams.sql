-- How much each stream ran.
--
-- The percentage is of the stream's own span, from its first command to its last.
SELECT rank, device, stream,
       count(*) AS commands,
       max(end_ns) - min(start_ns) AS span_ns,
       united(start_ns, end_ns) AS busy_ns,
       100.0 * united(start_ns, end_ns) / (max(end_ns) - min(start_ns)) AS percent
FROM command GROUP BY stream_id ORDER BY rank, device, stream, stream_id;
