-- Latency from a launch call's end to its command's start.
--
-- `call_ns` is the median length of the call itself. Latencies of a few microseconds mean that the
-- device waits for the host; long ones, that work queues up (see @queue).
SELECT c.rank, c.device, c.stream,
       count(*) AS commands,
       percentile(h.duration_ns, 50) AS call_ns,
       min(max(c.start_ns - h.end_ns, 0)) AS min_ns,
       percentile(max(c.start_ns - h.end_ns, 0), 50) AS p50_ns,
       percentile(max(c.start_ns - h.end_ns, 0), 95) AS p95_ns,
       max(max(c.start_ns - h.end_ns, 0)) AS max_ns
FROM command c JOIN main.host_call h ON h.id = c.call_id
GROUP BY c.stream_id ORDER BY 1, 2, 3, c.stream_id;
