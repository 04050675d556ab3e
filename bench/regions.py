#!/usr/bin/env python3
"""Measures what a call of an instrumented function costs, beside floors and uftrace.

Exits 1 if a target is missed. docs/performance.md describes the method.
"""

import sys
from pathlib import Path
from typing import Iterator, Sequence

sys.dont_write_bytecode = True
from jobs import Bench, Outcome, Tool, require  # noqa: E402
from run import Figure, compare, in_turn, main  # noqa: E402

TRACED_CALLS, MUTED_CALLS = 5_000_000, 100_000_000
# How far two threads may be slower than one, beyond what the floor loses: the spread of repeated measurements.
NOISE = 1.05


def purlin(bench: Bench, *options: str) -> Tool:
    return bench.purlin(*options, fills=[])


def floor(bench: Bench, name: str, *flags: str) -> Tool:
    built = Path(bench.compile("hooks.c", "-shared", "-fPIC", *flags, with_mpi=False))
    return Tool(inside=["env", f"LD_PRELOAD={built.rename(built.with_name(name))}"])


def fastest(bench: Bench, turns: int, calls: int, variants: Sequence[tuple[Tool, int]]) -> list[float]:
    """The nanoseconds per call of each tool with its number of threads. The host only ever adds time."""
    program = bench.compile("hooked_calls.c", "-finstrument-functions", "-pthread", with_mpi=False)

    def run(variant: tuple[Tool, int]) -> Outcome:
        tool, threads = variant
        outcome = bench.run_without_mpi(tool, 1, [program, str(calls), str(threads)])
        if (bench.folder / "run").exists():
            if sum(row["calls"] for row in bench.table("regions") if row["region"] == "step") != calls * threads:
                sys.exit("Purlin did not record every call")
        return outcome

    return [min(outcome.result for outcome in each) for each in in_turn(turns, variants, run)]


def traced(bench: Bench, turns: int) -> Iterator[Figure]:
    ours, clock = purlin(bench, "--trace", "--no-throttle"), floor(bench, "clock.so", "-DCLOCK")
    uftrace = Tool(outside=[require("uftrace", "uftrace"), "record", "--no-libcall", "--no-event"])
    variants = [(ours, 1), (clock, 1), (uftrace, 1), (ours, 2), (clock, 2)]
    one, least, theirs, two, least_two = fastest(bench, turns, TRACED_CALLS, variants)
    yield compare("traced call", one, "ns", "clock only", least, 1.7)
    yield compare("traced call", one, "ns", "uftrace", theirs, 0.4)
    yield compare("traced call, 2 threads", two, "ns", "1 thread", one, NOISE * max(1, least_two / least))


def size(bench: Bench, _: int) -> Iterator[Figure]:
    fastest(bench, 1, TRACED_CALLS, [(purlin(bench, "--trace", "--no-throttle"), 1)])
    stored = sum(path.stat().st_size for path in (bench.folder / "run" / "processes").iterdir())
    yield compare("trace on disk, per event", stored / (2 * TRACED_CALLS), "B", "limit", 4, 1)


def muted(bench: Bench, turns: int) -> Iterator[Figure]:
    ours, empty = purlin(bench, "--trace"), floor(bench, "empty.so")
    one, least, two, least_two = fastest(bench, turns, MUTED_CALLS, [(ours, 1), (empty, 1), (ours, 2), (empty, 2)])
    yield compare("muted call", one, "ns", "empty hooks", least, 2)
    yield compare("muted call, 2 threads", two, "ns", "1 thread", one, NOISE * max(1, least_two / least))


if __name__ == "__main__":
    sys.exit(main(__doc__, [traced, size, muted], full=9, quick=3))
