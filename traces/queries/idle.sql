-- Idle time, by what the next command waited for.
--
-- A gap is time in which no stream of the device runs anything. The cause `launch` is a late host;
-- `stream_order` is the device's own pause between two commands. @gaps lists the longest.
--
-- :min_ns = 1    only gaps of at least this length, such as 50us
WITH gap AS (
    SELECT id, device_id,
           start_ns - max(end_ns) OVER (PARTITION BY device_id ORDER BY start_ns, id
                                        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS ns
    FROM (SELECT id, device_id, start_ns, end_ns FROM command LIMIT -1)
)
SELECT c.rank, c.device,
       coalesce(c.idle_cause, 'unknown') AS cause,
       count(*) AS gaps,
       sum(g.ns) AS idle_ns,
       100.0 * sum(g.ns) / sum(sum(g.ns)) OVER (PARTITION BY g.device_id) AS percent,
       percentile(g.ns, 50) AS p50_ns,
       max(g.ns) AS max_ns
FROM gap g CROSS JOIN main.command c ON c.id = g.id
WHERE g.ns >= max(:min_ns, 1)
GROUP BY g.device_id, 3 ORDER BY 1, 2, g.device_id, 5 DESC, 3;
