-- The critical path, summed by cause.
SELECT cause, sum(duration_ns) AS total_ns
FROM critical_path
GROUP BY cause HAVING total_ns > 0
ORDER BY total_ns DESC, cause;
