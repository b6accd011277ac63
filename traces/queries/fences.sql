-- How submissions ended, and the time from call to fence.
SELECT outcome, error,
       count(*) AS fences,
       percentile(end_ns - submit_ns, 50) AS p50_ns,
       percentile(end_ns - submit_ns, 95) AS p95_ns,
       max(end_ns - submit_ns) AS max_ns
FROM fence GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2;
