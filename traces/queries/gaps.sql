-- The longest gaps in a device's work, and what ended each.
--
-- :top = 20    how many rows; -1 for all
WITH gap AS (
    SELECT id,
           start_ns - max(end_ns) OVER (PARTITION BY device_id ORDER BY start_ns, id
                                        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS ns
    FROM (SELECT id, device_id, start_ns, end_ns FROM command LIMIT -1)
)
SELECT g.ns AS idle_ns,
       c.idle_cause AS cause,
       coalesce(c.operator, c.name) AS before,
       c.step, c.rank, c.device,
       c.start_ns - g.ns AS start_ns
FROM (SELECT * FROM gap WHERE ns > 0 ORDER BY ns DESC, id LIMIT :top) g
CROSS JOIN main.command c ON c.id = g.id
ORDER BY g.ns DESC, g.id;
