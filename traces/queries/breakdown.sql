-- Device time as compute, communication, memory and idle.
--
-- The four add up to the span, from the device's first command to its last. Time in which kinds of
-- work overlap counts for the first of them, so communication and memory are what compute does
-- not hide.
WITH busy AS (
    SELECT device_id, rank, device,
           max(end_ns) - min(start_ns) AS span_ns,
           coalesce(united(start_ns, end_ns) FILTER (WHERE kind IN ('kernel', 'segment')), 0)
               AS compute_ns,
           coalesce(united(start_ns, end_ns)
                    FILTER (WHERE kind IN ('kernel', 'segment', 'collective')), 0) AS dispatch_ns,
           united(start_ns, end_ns) AS busy_ns
    FROM command GROUP BY device_id
)
SELECT rank, device, span_ns, compute_ns,
       dispatch_ns - compute_ns AS communication_ns,
       busy_ns - dispatch_ns AS memory_ns,
       span_ns - busy_ns AS idle_ns,
       100.0 * (span_ns - busy_ns) / span_ns AS idle_percent
FROM busy ORDER BY rank, device, device_id;
