-- The timeline's memory use.
SELECT device_id, time_ns, allocated_bytes, reserved_bytes
FROM memory
WHERE allocated_bytes NOT NULL AND time_ns < :until_ns
ORDER BY time_ns, id;
