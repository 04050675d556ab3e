#!/usr/bin/env python3
"""Times malloc and free under `purlin run --heap` and under heaptrack, and with two threads.

Exits 1 if a target is missed. docs/heap.md describes the method.
"""

import argparse
import dataclasses
import sys
import tempfile
from pathlib import Path
from typing import Iterator, Sequence

sys.dont_write_bytecode = True
from jobs import NATIVE, Bench, Tool, require  # noqa: E402
from run import HEADER, Figure, build, compare, in_turn  # noqa: E402

WORKLOADS = ("churn", "mixed", "grow")
PAIRS = 1_000_000
# How far two threads may fall behind one: the spread of repeated measurements.
NOISE = 1.10


def purlin(bench: Bench) -> Tool:
    return dataclasses.replace(bench.purlin("--heap"), fills=["heap"])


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
        # Threads that raise the peak together must agree on it, so that row has no target.
        yield Figure(f"2 threads, {workload}", two, "ns", "1 thread", one, two / one, None if workload == "grow" else allowed)


ROWS = {row.__name__: row for row in (heaptrack, threads)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; default: all")
    parser.add_argument("--quick", action="store_true", help="one turn, not five: rough figures")
    parser.add_argument("--purlin", type=Path, help="the binary to measure; default: a fresh release build")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"no row {unknown[0]}; choose from {', '.join(ROWS)}")
    if options.purlin and not options.purlin.is_file():
        parser.error(f"no file {options.purlin}")
    binary = options.purlin.resolve() if options.purlin else build()
    missed = False
    print(HEADER)
    with tempfile.TemporaryDirectory(prefix="purlin-bench-") as scratch:
        bench = Bench(binary, Path(scratch))
        for row in options.rows or ROWS:
            for figure in ROWS[row](bench, 1 if options.quick else 5):
                print(figure, flush=True)
                missed |= figure.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
