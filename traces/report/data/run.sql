-- The one row behind the figures. They are worked out here, and not taken from `run`, because the
-- relations may be narrowed to some steps. The step time and the verdict come with the page.
WITH work AS (
    SELECT count(*) AS commands,
           count(DISTINCT device_id) AS devices,
           count(DISTINCT stream_id) AS streams,
           max(end_ns) - min(start_ns) AS device_span_ns,
           united(start_ns, end_ns, device_id) AS busy_ns
    FROM command
), steps AS (
    SELECT count(DISTINCT step) AS steps, count(*) AS all_steps FROM step
), typical AS (
    SELECT start_ns AS typical_start_ns,
           max(end_ns, (SELECT max(end_ns) FROM command WHERE step_id = s.id)) AS typical_end_ns
    FROM (SELECT * FROM step WHERE period_ns NOT NULL AND start_ns < :until_ns
          ORDER BY abs(period_ns - (SELECT median(period_ns) FROM step)), id LIMIT 1) s
), path AS (
    SELECT sum(duration_ns) AS critical_path_ns,
           total(duration_ns) FILTER (WHERE cause = 'unexplained') AS unexplained_ns
    FROM critical_path
), peak AS (
    SELECT max(allocated_bytes) AS peak_bytes, max(reserved_bytes) AS peak_reserved_bytes FROM memory
)
SELECT digest, format, scenario, partial,
       work.*, steps.*, typical.*, path.*, peak.*,
       CASE WHEN all_steps = (SELECT count(*) FROM main.step) THEN recorded_device_span_ns END
           AS recorded_device_span_ns,
       1.0 * work.device_span_ns * devices AS available_ns,
       (SELECT name FROM device WHERE name NOT NULL ORDER BY id) AS device_name,
       nullif(:until_ns, 1 << 62) AS shown_until_ns
FROM run, work, steps, path, peak LEFT JOIN typical;
