#!/usr/bin/env python3
"""Times malloc and free under `purlin run --heap` and under heaptrack, and with two threads.

Exits 1 if a target is missed. docs/performance.md describes the method.
"""

import sys
from typing import Iterator, Sequence

sys.dont_write_bytecode = True
from jobs import NATIVE, Bench, Tool, require  # noqa: E402
from run import Figure, compare, in_turn, main  # noqa: E402

WORKLOADS = ("churn", "mixed", "grow")
PAIRS = 1_000_000
# How far two threads may fall behind one: the spread of repeated measurements.
NOISE = 1.10


def purlin(bench: Bench) -> Tool:
    return bench.purlin("--heap", fills=["heap"])


def pair_ns(bench: Bench, turns: int, tools: Sequence[Tool], workload: str, threads: int, pairs: int) -> list[float]:
    """Each tool's best time for a malloc and a free in each thread."""
    program = [bench.compile("heap.c", "-pthread", with_mpi=False), workload, str(threads), str(pairs)]
    outcomes = in_turn(turns, tools, lambda tool: bench.run_without_mpi(tool, threads, program))
    return [min(outcome.result for outcome in each) for each in outcomes]


def heaptrack(bench: Bench, turns: int) -> Iterator[Figure]:
    peer = Tool(outside=[require("heaptrack", "heaptrack")])
    for workload in WORKLOADS:
        ours, theirs = pair_ns(bench, turns, [purlin(bench), peer], workload, 1, PAIRS)
        yield compare(f"malloc and free, {workload}", ours, "ns", "heaptrack", theirs, 1 / 3)


def threads(bench: Bench, turns: int) -> Iterator[Figure]:
    for workload in WORKLOADS:
        tools = [purlin(bench), NATIVE]
        (one, native_one), (two, native_two) = (pair_ns(bench, turns, tools, workload, n, 4 * PAIRS) for n in (1, 2))
        # What the machine and the allocator lose with two threads is not ours.
        allowed = NOISE * max(1, native_two / native_one)
        yield compare(f"2 threads, {workload}", two, "ns", "1 thread", one, allowed)


if __name__ == "__main__":
    sys.exit(main(__doc__, [heaptrack, threads], full=5, quick=1))
