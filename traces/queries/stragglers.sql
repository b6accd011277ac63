-- Which ranks keep the others waiting at collectives.
--
-- `last` counts the collectives that a rank was the last to reach. `held_up_ns` is the time in which
-- others were already waiting at those, and `waited_ns` the time in which it waited itself.
--
-- Needs matched collectives: replay a folder with a recording of each rank.
WITH arrival AS (
    SELECT rank, start_ns, peer_wait_ns,
           min(start_ns) OVER meeting AS first_ns,
           start_ns = max(start_ns) OVER meeting AND start_ns > min(start_ns) OVER meeting AS last
    FROM command WHERE meeting IS NOT NULL
    WINDOW meeting AS (PARTITION BY meeting)
)
SELECT rank,
       count(*) AS collectives,
       sum(last) AS last,
       coalesce(united(first_ns, start_ns) FILTER (WHERE last), 0) AS held_up_ns,
       united(start_ns, start_ns + peer_wait_ns) AS waited_ns
FROM arrival GROUP BY rank ORDER BY held_up_ns DESC, rank;
