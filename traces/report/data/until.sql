-- Where the timeline ends, so that a browser can hold it: at the 500,000th event of any one kind.
-- For a run that fits, past any time. The other queries here take it as a parameter.
SELECT coalesce(min(time_ns), 1 << 62) FROM (
    SELECT (SELECT start_ns FROM command WHERE start_ns NOT NULL
            ORDER BY 1 LIMIT 1 OFFSET 500000) AS time_ns
    UNION ALL SELECT (SELECT start_ns FROM host_call ORDER BY 1 LIMIT 1 OFFSET 500000)
    UNION ALL SELECT (SELECT start_ns FROM scope WHERE start_ns NOT NULL
                      ORDER BY 1 LIMIT 1 OFFSET 500000)
    UNION ALL SELECT (SELECT time_ns FROM memory WHERE time_ns NOT NULL
                      ORDER BY 1 LIMIT 1 OFFSET 500000)
);
