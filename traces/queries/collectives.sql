-- Collectives by device time, and their wait for other ranks.
--
-- The wait is known only where the run has the other ranks too.
--
-- Needs collectives.
--
-- :top = 20    how many rows; -1 for all
SELECT coalesce(operation, stem) AS operation,
       count(*) AS calls,
       sum(bytes) AS bytes,
       united(start_ns, end_ns, device_id) AS busy_ns,
       united(start_ns, start_ns + peer_wait_ns, device_id) AS waiting_ns,
       percentile(duration_ns, 50) AS p50_ns,
       max(duration_ns) AS max_ns
FROM collective GROUP BY 1 ORDER BY busy_ns DESC, 1 LIMIT :top;
