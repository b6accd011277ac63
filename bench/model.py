"""The model of simulation.c in SimPy: a host feeds streams, and waits for fences.

Usage: model.py COMMANDS. Prints the time at which the last command ends.
"""

import sys
from collections.abc import Generator
from typing import Any

import simpy  # type: ignore[import]

STREAMS = 4
STREAM_WAIT_EVERY = 8
HOST_WAIT_EVERY = 64
SUBMIT_NS, LATENCY_NS, GAP_NS, WAKE_NS = 1000, 500, 100, 200

Process = Generator[Any, Any, None]


def stream(env: Any, queue: Any) -> Process:
    free_at = 0
    while True:
        ready_at, awaited, duration, fence = yield queue.get()
        if awaited is not None:
            yield awaited
        yield env.timeout(max(env.now, ready_at, free_at) - env.now + duration)
        free_at = env.now + GAP_NS
        fence.succeed(env.now)


def host(env: Any, queues: list[Any], commands: int) -> Process:
    fence = None
    for i in range(commands):
        yield env.timeout(SUBMIT_NS)
        awaited = fence if i % STREAM_WAIT_EVERY == 0 else None
        fence = env.event()
        queues[i % STREAMS].put((env.now + LATENCY_NS, awaited, 3000 + i % 7 * 1000, fence))
        if i % HOST_WAIT_EVERY == HOST_WAIT_EVERY - 1:
            yield fence
            yield env.timeout(WAKE_NS)


def main() -> None:
    env = simpy.Environment()
    queues = [simpy.Store(env) for _ in range(STREAMS)]
    for queue in queues:
        env.process(stream(env, queue))
    env.process(host(env, queues, int(sys.argv[1])))
    env.run()
    print(env.now)


if __name__ == "__main__":
    main()
