-- Device memory.

CREATE VIEW memory AS
SELECT m.id,
       m.time_ns,
       (SELECT rank FROM device WHERE id = m.device_id) AS rank,
       (SELECT ordinal FROM device_row WHERE id = m.device_id) AS device,
       WORD('memory_row.action', m.action) AS action,
       m.allocated_bytes,
       m.reserved_bytes,
       m.recorded_ns,
       m.recorded_allocated_bytes,
       m.recorded_reserved_bytes,
       m.allocation_id,
       m.device_id
FROM memory_row m;

CREATE INDEX memory_by_allocation ON memory_row(allocation_id);

-- A buffer's lifetime follows from the memory rows that name it.
CREATE VIEW allocation AS
SELECT a.id,
       (SELECT rank FROM device WHERE id = a.device_id) AS rank,
       (SELECT ordinal FROM device_row WHERE id = a.device_id) AS device,
       (SELECT stream FROM stream WHERE id = a.stream_id) AS stream,
       (SELECT text FROM name WHERE id = a.name_id) AS name,
       (SELECT text FROM name WHERE id = a.usage_id) AS usage,
       a.bytes,
       a.address,
       a.recorded_address,
       (SELECT time_ns FROM memory WHERE allocation_id = a.id AND action = 'alloc') AS alloc_ns,
       (SELECT time_ns FROM memory WHERE allocation_id = a.id AND action = 'free') AS free_ns,
       (SELECT text FROM name WHERE id = a.site_id) AS site,
       (SELECT text FROM name WHERE id = a.stack_id) AS stack,
       a.device_id
FROM allocation_row a;
