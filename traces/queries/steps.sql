-- Each step's period, and what its critical path mostly is.
SELECT rank, step, name, period_ns,
       end_ns - start_ns AS host_ns,
       device_busy_ns AS busy_ns,
       bound
FROM step ORDER BY rank, step, id;
