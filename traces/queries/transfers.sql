-- Copies and fills by direction, with the bandwidth that they reached.
--
-- Needs copies or fills.
SELECT kind,
       CASE pageable WHEN 1 THEN 'pageable' WHEN 0 THEN 'pinned' END AS host_memory,
       count(*) AS calls,
       sum(bytes) AS bytes,
       percentile(bytes, 50) AS p50_bytes,
       united(start_ns, end_ns, device_id) AS busy_ns,
       round(1e9 * sum(bytes) / united(start_ns, end_ns, device_id) FILTER (WHERE bytes IS NOT NULL))
           AS bytes_per_s
FROM transfer GROUP BY 1, 2 ORDER BY busy_ns DESC, 1, 2;
