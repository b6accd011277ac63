-- Copies from and to pageable memory, by operator.
--
-- Such a copy holds up its thread, even through an asynchronous call: `host_ns` is the time in those
-- calls. --pinned tells what pinning the memory would buy.
--
-- Needs copies that are known to be pageable.
--
-- :top = 20    how many rows; -1 for all
SELECT s.stem AS operator,
       t.kind,
       count(*) AS calls,
       sum(t.bytes) AS bytes,
       united(t.start_ns, t.end_ns, t.device_id) AS busy_ns,
       united(h.start_ns, h.end_ns, h.thread_id) AS host_ns
FROM transfer t
LEFT JOIN main.host_call h ON h.id = t.call_id
LEFT JOIN main.scope s ON s.id = t.scope_id
WHERE t.pageable
GROUP BY 1, 2 ORDER BY host_ns DESC, busy_ns DESC, 1, 2 LIMIT :top;
