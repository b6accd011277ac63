-- How much communication is hidden behind compute.
--
-- Needs collectives.
WITH busy AS (
    SELECT device_id, rank, device,
           united(start_ns, end_ns) FILTER (WHERE kind = 'collective') AS communication_ns,
           united(start_ns, end_ns)
               - coalesce(united(start_ns, end_ns) FILTER (WHERE kind <> 'collective'), 0)
               AS exposed_ns
    FROM command WHERE kind IN ('kernel', 'segment', 'collective') GROUP BY device_id
)
SELECT rank, device, communication_ns,
       communication_ns - exposed_ns AS hidden_ns,
       exposed_ns,
       100.0 * (communication_ns - exposed_ns) / communication_ns AS hidden_percent
FROM busy WHERE communication_ns IS NOT NULL ORDER BY rank, device, device_id;
