-- Eager work against work replayed from graphs.
--
-- `host_ns` is the time in the calls that launched the work. --graph tells what capturing more of it
-- would buy.
SELECT CASE WHEN c.segment_id IS NULL THEN 'eager' ELSE 'replayed' END AS path,
       count(DISTINCT c.submission_id) AS submissions,
       count(*) AS commands,
       united(c.start_ns, c.end_ns, c.device_id) AS busy_ns,
       100.0 * united(c.start_ns, c.end_ns, c.device_id)
           / (SELECT united(start_ns, end_ns, device_id) FROM command) AS percent,
       united(h.start_ns, h.end_ns, h.thread_id) AS host_ns
FROM command c LEFT JOIN main.host_call h ON h.id = c.call_id
GROUP BY 1 ORDER BY 1;
