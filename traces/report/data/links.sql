-- The timeline's critical path. Each link is marked on one thread or one stream.
SELECT cause, start_ns, end_ns,
       coalesce(kernel, operator) AS name,
       CASE WHEN cause <> 'device' THEN thread_id END AS thread_id,
       CASE WHEN cause = 'device' OR thread_id IS NULL
            THEN (SELECT stream_id FROM main.command WHERE id = command_id) END AS stream_id
FROM critical_path
WHERE duration_ns > 0 AND start_ns < :until_ns
ORDER BY id;
