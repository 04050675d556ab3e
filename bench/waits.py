#!/usr/bin/env python3
"""Measures how fast waits are found in a trace of nothing but MPI calls, and in how much memory.

Exits 1 if a target is missed.
"""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any, Iterator

sys.dont_write_bytecode = True
from analysis import GROWTH_MIB, Command, Effort, fastest, run  # noqa: E402
from jobs import MPIRUN, Bench, require  # noqa: E402
from run import Figure, compare, main  # noqa: E402

RANKS = 2
EVENTS_PER_ROUND = 27 * RANKS
TARGET_NS = 100


def table(bench: Bench, directory: Path, name: str) -> Any:
    command = [str(bench.binary), "table", str(directory), name, "--format=json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@cache
def trace(bench: Bench, events: int) -> Path:
    """A run with about this many events, in which all messages are matched."""
    directory = bench.scratch / f"{events}.purlin"
    job: Command = [*MPIRUN, "-n", str(RANKS), bench.compile("exchanges.c"), str(events // EVENTS_PER_ROUND)]
    run([bench.binary, "run", "-q", "-o", directory, "--trace", "--", *job])
    doubts = [row for row in table(bench, directory, "warnings") if row["kind"] in ("unmatched", "partial-waits")]
    if doubts or not table(bench, directory, "waits"):
        sys.exit(f"Purlin did not match the trace: {doubts}")
    return directory


def speed(bench: Bench, effort: Effort) -> Iterator[Figure]:
    directory, out = trace(bench, effort.events), bench.scratch / "otf2"
    events = sum(row["events"] for row in table(bench, directory, "traces"))
    run([bench.binary, "export", directory, "--format", "otf2", "-o", out])
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    find: Command = [*one_core, bench.binary, "table", directory, "waits"]
    read: Command = [*one_core, require("otf2-print", "otf2-tools"), "--silent", out / "traces.otf2"]
    ours, theirs = (seconds * 1e9 / events for seconds in fastest(effort.turns, find, read))
    # Either target will do.
    yield Figure("table waits, per event", ours, "ns", "otf2-print", theirs, ours / theirs, None)
    yield compare("table waits, per event", ours, "ns", "limit", max(TARGET_NS, theirs / 2), 1)


def peak_mib(bench: Bench, events: int) -> float:
    report = bench.scratch / "peak"
    timed: Command = [require("/usr/bin/time", "time"), "-f", "%M", "-o", report]
    run([*timed, bench.binary, "table", trace(bench, events), "waits"])
    return int(report.read_text()) / 1024


def memory(bench: Bench, effort: Effort) -> Iterator[Figure]:
    peak, tenth = peak_mib(bench, effort.events), peak_mib(bench, effort.events // 10)
    yield compare("table waits", peak, "MiB", "a tenth", tenth, 1 + GROWTH_MIB / 4 / tenth)


if __name__ == "__main__":
    full, quick = Effort(events=50_000_000, turns=3), Effort(events=10_000_000, turns=1)
    sys.exit(main(__doc__, [speed, memory], full, quick))
