-- Each step's period, its host and device time, and which of the two bounds it.
SELECT rank, step, name, period_ns,
       end_ns - start_ns AS host_ns,
       device_busy_ns AS busy_ns,
       bound
FROM step ORDER BY rank, step, id;
