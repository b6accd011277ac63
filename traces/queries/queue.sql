-- Queue depth: commands launched and not yet started.
--
-- The mean and the empty share are over the time from the stream's first launch to its last start.
-- A queue that is mostly empty is starved by the host; at about 1,024, launches block.
WITH queued AS (
    SELECT c.stream_id, min(h.end_ns, c.start_ns) AS from_ns, c.start_ns AS until_ns
    FROM command c JOIN main.host_call h ON h.id = c.call_id
)
SELECT s.rank, s.device, s.stream,
       count(*) AS commands,
       deepest(from_ns, until_ns) AS max_depth,
       round(total(until_ns - from_ns) / (max(until_ns) - min(from_ns)), 1) AS mean_depth,
       100 - 100.0 * united(from_ns, until_ns) / (max(until_ns) - min(from_ns)) AS empty_percent
FROM queued q CROSS JOIN stream s ON s.id = q.stream_id
GROUP BY q.stream_id ORDER BY 1, 2, 3, q.stream_id;
