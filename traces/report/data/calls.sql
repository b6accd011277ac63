-- The timeline's API calls.
SELECT thread_id, name, start_ns, end_ns, blocked_ns
FROM host_call
WHERE start_ns < coalesce(:until_ns, 9e18)
ORDER BY id;
