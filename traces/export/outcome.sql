-- What a run simulated, in the order that outcome.c reads it. Each row starts with its id.

-- With whether --step made it a step. The profiler's own steps are left as the only ones.
SELECT id, start_ns, end_ns,
       id IN (SELECT scope_id FROM step_row
              WHERE (SELECT step_glob_id FROM run_row)
                AND NOT EXISTS (SELECT 1 FROM name WHERE stem = 'ProfilerStep#*'))
FROM scope_row;

-- With all that describes a call, as a what-if may have added it.
SELECT c.id, c.start_ns, c.end_ns, c.thread_id, c.kind, n.text
FROM call_row c LEFT JOIN name n ON n.id = c.name_id ORDER BY c.id;

SELECT id, start_ns, end_ns, call_id, segment_id, host_memory FROM command_row;

SELECT id, address, block_bytes FROM allocation_row;

SELECT id, time_ns, allocated_bytes, reserved_bytes FROM memory_row;

SELECT id, from_point, to_point, cause FROM dependency_row ORDER BY id;
