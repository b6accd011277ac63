-- Each process, and the host time of its steps: null if no scope marks them.
SELECT process_id, min(start_ns) FILTER (WHERE scope_id), max(end_ns) FILTER (WHERE scope_id)
FROM step_row WHERE id IN (SELECT id FROM step) GROUP BY process_id;
