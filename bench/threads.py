#!/usr/bin/env python3
"""Measures what a default `purlin run` adds to locks, OpenMP constructs, threads and forks.

Exits 1 if a target is missed. docs/performance.md describes the method.
"""

import sys
from typing import Iterator

sys.dont_write_bytecode = True
from jobs import NATIVE, Bench  # noqa: E402
from run import Figure, compare, in_turn, main  # noqa: E402


def added(bench: Bench, turns: int, what: str, workload: str, rounds: int, limit: float, unit: str = "ns") -> Figure:
    """The time of one round beside that alone. `limit` is the most that may be added."""
    program = [bench.compile("threads.c", "-fopenmp", with_mpi=False), workload, str(rounds)]
    # A free OpenMP lock leaves no region.
    purlin = bench.purlin(fills=["processes" if workload == "omp-lock" else "regions"])
    outcomes = in_turn(turns, [NATIVE, purlin], lambda tool: bench.run_without_mpi(tool, 2, program))
    scale = {"ns": 1, "µs": 1000}[unit]
    native, ours = (min(outcome.result for outcome in each) / scale for each in outcomes)
    return compare(what, ours, unit, "native", native, 1 + limit / native)


def locks(bench: Bench, turns: int) -> Iterator[Figure]:
    yield added(bench, turns, "free mutex, lock and unlock", "mutex", 10_000_000, 5)
    yield added(bench, turns, "free OpenMP lock, set and unset", "omp-lock", 10_000_000, 15)


def openmp(bench: Bench, turns: int) -> Iterator[Figure]:
    yield added(bench, turns, "free critical section", "critical", 1_000_000, 150)
    yield added(bench, turns, "barrier, 2 threads", "barrier", 200_000, 150)
    yield added(bench, turns, "empty parallel region, 2 threads", "parallel", 100_000, 500)


def starts(bench: Bench, turns: int) -> Iterator[Figure]:
    yield added(bench, turns, "thread, create and join", "create", 10_000, 25, "µs")
    yield added(bench, turns, "child, fork and wait", "fork", 300, 1000, "µs")


if __name__ == "__main__":
    sys.exit(main(__doc__, [locks, openmp, starts], full=5, quick=1))
