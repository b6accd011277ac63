-- What is alive at the memory peak, by source line.
--
-- A buffer without a line goes by its name or size. The percentage is of all memory allocated at
-- the peak, which also counts padding and any buffers that the recording does not list.
--
-- :top = 20    how many rows; -1 for all
WITH peak AS (
    SELECT m.device_id, min(m.id) AS id, m.allocated_bytes
    FROM (SELECT device_id, max(allocated_bytes) AS bytes FROM memory GROUP BY device_id) most
    JOIN memory m ON m.device_id = most.device_id AND m.allocated_bytes = most.bytes
    GROUP BY m.device_id
)
SELECT coalesce(a.site, a.name, a.bytes || ' bytes') AS site,
       count(*) AS buffers,
       sum(a.bytes) AS bytes,
       100.0 * sum(a.bytes) / p.allocated_bytes AS percent,
       max(a.bytes) AS largest_bytes,
       a.rank, a.device
FROM main.allocation a JOIN peak p ON p.device_id = a.device_id
WHERE NOT EXISTS (SELECT 1 FROM main.memory m
                  WHERE m.allocation_id = a.id
                    AND (m.action = CASE WHEN m.id > p.id THEN 'alloc' ELSE 'free' END
                         OR m.action = 'refuse' AND m.id != p.id))
GROUP BY a.device_id, 1 ORDER BY 3 DESC, 1, a.device_id LIMIT :top;
