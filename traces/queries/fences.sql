-- How submissions ended, and how long they took from the submitting call to their fence.
SELECT outcome, error,
       count(*) AS fences,
       median(end_ns - submit_ns) AS p50_ns,
       percentile(end_ns - submit_ns, 95) AS p95_ns,
       max(end_ns - submit_ns) AS max_ns
FROM fence GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2;
