#!/usr/bin/env python3
"""Measures what `--functions` adds to a call and a loop, beside `uftrace record -P`, and compares it with the target.

Exits 1 if a target is missed. docs/performance.md describes the method.
"""

import subprocess
import sys
from typing import Iterator

sys.dont_write_bytecode = True
from jobs import HERE, NATIVE, Bench, Outcome, Tool, require  # noqa: E402
from run import Figure, compare, in_turn, main, slowdown  # noqa: E402

CALLS = 3_000_000


def purlin(bench: Bench, glob: str, *options: str) -> Tool:
    return bench.purlin("--functions", glob, *options, fills=[])


def calls(bench: Bench, turns: int) -> Iterator[Figure]:
    program = [bench.compile("function_calls.c", with_mpi=False), str(CALLS)]
    uftrace = Tool(outside=[require("uftrace", "uftrace"), "record", "--no-libcall", "--no-event", "-P", "^step$"])

    def run(tool: Tool) -> Outcome:
        outcome = bench.run_without_mpi(tool, 1, program)
        if tool is uftrace:
            report = subprocess.run(["uftrace", "report"], cwd=bench.folder, capture_output=True, text=True).stdout
            if f" {CALLS}  step" not in report:
                sys.exit(f"uftrace did not record every call:\n{report}")
        elif tool is not NATIVE and sum(row["calls"] for row in bench.table("regions")) != CALLS:
            sys.exit("Purlin did not record every call")
        return outcome

    tools = [NATIVE, uftrace, purlin(bench, "step", "--trace", "--no-throttle"), purlin(bench, "step", "--trace")]
    # Whatever else the host does only ever adds time.
    native, *others = (min(outcome.result for outcome in each) for each in in_turn(turns, tools, run))
    theirs, traced, muted = (other - native for other in others)
    yield compare("added per traced call", traced, "ns", "uftrace -P", theirs, 0.5)
    yield compare("added per muted call", muted, "ns", "uftrace -P", theirs, 0.25)


def loops(bench: Bench, turns: int) -> Iterator[Figure]:
    binary = bench.compile("loop_entries.c", with_mpi=False)

    def per_entry(entries: int, rounds: int, tools: list[Tool]) -> list[float]:
        def run(tool: Tool) -> Outcome:
            outcome = bench.run_without_mpi(tool, 1, [binary, str(entries), str(rounds)])
            if tool is not NATIVE and max(row["calls"] for row in bench.table("regions")) != entries:
                sys.exit("Purlin did not record every entry")
            return outcome

        return [min(outcome.result for outcome in each) for each in in_turn(turns, tools, run)]

    muting = purlin(bench, "nest", "--loops", "--trace")
    timing = purlin(bench, "nest", "--loops", "--trace", "--no-throttle")
    native, traced, muted = per_entry(CALLS, 4, [NATIVE, timing, muting])
    for kind, ours in (("traced", traced), ("muted", muted)):
        yield Figure(f"added per {kind} entry of a loop", ours - native, "ns", "native", native, ours / native, None)
    native, recorded = per_entry(100, CALLS, [NATIVE, timing])
    yield compare("a round of a recorded loop", recorded / CALLS, "ns", "native", native / CALLS, 1.05)


def python(bench: Bench, turns: int) -> Iterator[Figure]:
    program = [require("/usr/bin/python3", "python3"), str(HERE / "call_heavy.py")]
    tools = [NATIVE, purlin(bench, "Py_BytesMain"), purlin(bench, "*")]
    native, one, every = in_turn(turns, tools, lambda tool: bench.run_without_mpi(tool, 1, program))
    if not all(outcome.recorded_bytes for outcome in one + every):
        sys.exit("Purlin recorded nothing")
    yield slowdown("CPython, one function", one, native, None)
    yield slowdown("CPython, all exported functions", every, native, None)


def exports(bench: Bench, turns: int) -> Iterator[Figure]:
    """What `roofline` adds to calls that Purlin could record, beside ones that it has no wrapper for."""
    binary = bench.compile("library_calls.c", "-fno-builtin", with_mpi=False)

    def added(workload: str) -> float:
        program = [binary, workload, str(CALLS)]
        outcomes = in_turn(turns, [NATIVE, bench.roofline()], lambda tool: bench.run_without_mpi(tool, 1, program))
        native, counted = (min(outcome.result for outcome in each) for each in outcomes)
        return counted - native

    plain = added("plain")
    for workload in ("malloc", "mutex"):
        ours = added(workload)
        yield Figure(f"roofline, added per {workload} call", ours, "ns", "no wrapper", plain, ours / plain, None)


if __name__ == "__main__":
    sys.exit(main(__doc__, [calls, loops, python, exports], full=7, quick=2))
