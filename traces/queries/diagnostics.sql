-- What was repaired, skipped or found in the run.
SELECT kind, count, message FROM diagnostic ORDER BY id;
