WITH client AS (
    -- server.c notes each arrival, with its time as the value, and each token as it is produced.
    SELECT max(value) FILTER (WHERE kind = 'arrival') AS arrival_ns,
           min(time_ns) FILTER (WHERE kind = 'token') AS first_token_ns,
           max(time_ns) FILTER (WHERE kind = 'token') AS last_token_ns,
           count(*) FILTER (WHERE kind = 'token') AS tokens
    FROM note
    WHERE kind IN ('arrival', 'token')
    GROUP BY subject
)
SELECT count(*) AS requests,
       sum(tokens) AS tokens,
       CAST(avg(first_token_ns - arrival_ns) AS INTEGER) AS mean_first_token_ns,
       max(first_token_ns - arrival_ns) AS worst_first_token_ns,
       sum(tokens) * 1000000000 / (max(last_token_ns) - min(arrival_ns)) AS tokens_per_s,
       (SELECT count(*) FROM segment) AS replays
FROM client;
