-- What the critical path is made of.
--
-- The cause `device` is a command that runs and `host` a thread that does; the others are waits, and
-- `unexplained` is the part of them that no known cause accounts for.
--
-- :top = 20    how many rows; -1 for all
WITH part AS (
    SELECT cause, command_id, scope_id, count(*) AS links, sum(duration_ns) AS ns
    FROM critical_path p
    GROUP BY cause,
             CASE cause WHEN 'device' THEN (SELECT stem_id FROM main.command WHERE id = p.command_id)
                        WHEN 'host' THEN (SELECT stem_id FROM main.scope WHERE id = p.scope_id) END
)
SELECT cause,
       CASE cause WHEN 'device' THEN (SELECT stem FROM main.command WHERE id = p.command_id)
                  WHEN 'host' THEN (SELECT stem FROM main.scope WHERE id = p.scope_id) END AS name,
       links,
       ns AS total_ns,
       100.0 * ns / sum(ns) OVER () AS percent
FROM part p ORDER BY ns DESC, 1, 2 LIMIT :top;
