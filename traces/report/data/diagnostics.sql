-- What was repaired, skipped or found.
SELECT kind, count, message FROM diagnostic ORDER BY id;
