-- The one row behind the headline and the figures.
WITH reached AS (
    SELECT device_id, stream_id, start_ns, end_ns,
           max(end_ns) OVER (PARTITION BY device_id ORDER BY start_ns, id
                             ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS busy_until_ns
    FROM command
), work AS (
    SELECT count(*) AS commands,
           count(DISTINCT device_id) AS devices,
           count(DISTINCT stream_id) AS streams,
           sum(max(0, end_ns - max(start_ns, coalesce(busy_until_ns, start_ns)))) AS busy_ns
    FROM reached
), pace AS (
    SELECT bound, count(*) AS steps FROM step WHERE bound NOT NULL
    GROUP BY bound ORDER BY steps DESC, bound LIMIT 1
), typical AS (
    SELECT id, start_ns, end_ns FROM step, (SELECT period_ns AS median_ns FROM run)
    WHERE period_ns NOT NULL AND start_ns < coalesce(:until_ns, 9e18)
    ORDER BY abs(period_ns - median_ns), id LIMIT 1
)
SELECT run.*,
       work.*,
       1.0 * run.device_span_ns * work.devices AS available_ns,
       (SELECT name FROM device WHERE name NOT NULL ORDER BY id) AS device_name,
       (SELECT count(DISTINCT step) FROM step) AS steps,
       (SELECT count(*) FROM step) AS all_steps,
       pace.bound,
       pace.steps AS bound_steps,
       typical.start_ns AS typical_start_ns,
       (SELECT max(typical.end_ns, coalesce(max(end_ns), 0)) FROM command WHERE step_id = typical.id)
           AS typical_end_ns,
       (SELECT max(allocated_bytes) FROM memory) AS peak_bytes,
       (SELECT max(reserved_bytes) FROM memory) AS peak_reserved_bytes,
       :until_ns AS shown_until_ns
FROM run, work LEFT JOIN pace LEFT JOIN typical;
