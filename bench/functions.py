#!/usr/bin/env python3
"""Measures what `--functions` adds to a call, beside `uftrace record -P`, and compares it with the target.

Exits 1 if a target is missed. docs/performance.md describes the method.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator

sys.dont_write_bytecode = True
from jobs import HERE, NATIVE, Bench, Outcome, Tool, require  # noqa: E402
from run import HEADER, Figure, build, compare, in_turn, slowdown  # noqa: E402

CALLS = 3_000_000


def purlin(bench: Bench, glob: str, *options: str) -> Tool:
    words = [str(bench.binary), "run", "-q", "-o", "run", "--functions", glob, *options, "--"]
    return Tool(outside=words, fills=["regions"])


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


def python(bench: Bench, turns: int) -> Iterator[Figure]:
    program = [require("/usr/bin/python3", "python3"), str(HERE / "call_heavy.py")]
    tools = [NATIVE, purlin(bench, "Py_BytesMain"), purlin(bench, "*")]
    native, one, every = in_turn(turns, tools, lambda tool: bench.run_without_mpi(tool, 1, program))
    yield slowdown("CPython, one function", one, native, None)
    yield slowdown("CPython, all exported functions", every, native, None)


ROWS = {row.__name__: row for row in (calls, python)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; default: all")
    parser.add_argument("--quick", action="store_true", help="two turns, not seven: rough figures")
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
            for figure in ROWS[row](bench, 2 if options.quick else 7):
                print(figure, flush=True)
                missed |= figure.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
