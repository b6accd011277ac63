-- API calls by host time, and how much of it was blocked.
--
-- :name = *    only calls that match this glob
-- :top = 20    how many rows; -1 for all
SELECT name,
       count(*) AS calls,
       united(start_ns, end_ns, thread_id) AS host_ns,
       sum(blocked_ns) AS blocked_ns,
       percentile(duration_ns, 50) AS p50_ns,
       percentile(duration_ns, 95) AS p95_ns,
       max(duration_ns) AS max_ns
FROM host_call WHERE :name = '*' OR name GLOB :name
GROUP BY name_id ORDER BY host_ns DESC, name LIMIT :top;
