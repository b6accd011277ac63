-- Operators and other scopes by the device time of what they launched, own and inclusive.
--
-- Own work was launched directly inside the scope. Inclusive work was launched anywhere below it on
-- its thread; @scopes also counts other threads'. `calls` are those that launched something.
--
-- :name = *    only operators that match this glob
-- :top = 20    how many rows; -1 for all
WITH RECURSIVE launched(scope_id, own, start_ns, end_ns, device_id) AS (
    SELECT scope_id, 1, start_ns, end_ns, device_id FROM command
    UNION ALL
    SELECT s.parent_id, 0, l.start_ns, l.end_ns, l.device_id
    FROM launched l JOIN main.scope s ON s.id = l.scope_id WHERE s.parent_id < s.id
)
SELECT s.stem AS name,
       count(DISTINCT s.id) AS calls,
       sum(l.own) AS commands,
       coalesce(united(l.start_ns, l.end_ns, l.device_id) FILTER (WHERE l.own), 0) AS own_ns,
       united(l.start_ns, l.end_ns, l.device_id) AS inclusive_ns
FROM launched l CROSS JOIN main.scope s ON s.id = l.scope_id
WHERE :name = '*' OR s.name GLOB :name
GROUP BY s.stem_id ORDER BY own_ns DESC, inclusive_ns DESC, 1 LIMIT :top;
