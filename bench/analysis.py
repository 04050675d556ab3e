#!/usr/bin/env python3
"""Measures how fast a long trace is read and exported, and in how much memory.

Exits 1 if a target is missed. docs/performance.md describes the method.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Iterator, Sequence

sys.dont_write_bytecode = True
from jobs import LIMIT_S, Bench, require  # noqa: E402
from run import Figure, compare, main  # noqa: E402

MEMORY_MIB = 200
# How much more memory ten times the events may take: the index of chunks, and Parquet's footer.
GROWTH_MIB = 8

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Effort:
    events: int
    turns: int


def run(command: Command) -> float:
    """The seconds that a command takes. What it prints is dropped."""
    start = time.perf_counter()
    job = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, timeout=LIMIT_S)
    if job.returncode != 0:
        sys.exit(f"`{' '.join(map(str, command))}` failed:\n{job.stderr}")
    return time.perf_counter() - start


def fastest(turns: int, *commands: Command) -> list[float]:
    """The commands take turns. The host only ever adds time."""
    return [min(each) for each in zip(*([run(command) for command in commands] for _ in range(turns)))]


def program(bench: Bench, events: int) -> Command:
    return [bench.compile("varied_calls.c", "-finstrument-functions", with_mpi=False), str(events // 2)]


@cache
def trace(bench: Bench, events: int) -> Path:
    """A run of one thread with just this many events."""
    directory = bench.scratch / f"{events}.purlin"
    run([bench.binary, "run", "-q", "-o", directory, "--trace", "--no-throttle", "--", *program(bench, events)])
    [row] = json.loads(subprocess.check_output([str(bench.binary), "table", directory, "traces", "--format=json"]))
    if (row["events"], row["lost_chunks"]) != (events, 0):
        sys.exit(f"Purlin did not record {events} events: {row}")
    return directory


def regions(bench: Bench, effort: Effort) -> Iterator[Figure]:
    uftrace, data = require("uftrace", "uftrace"), bench.scratch / "uftrace.data"
    run([uftrace, "record", "--no-libcall", "--no-event", "-d", data, *program(bench, effort.events)])
    table: Command = [bench.binary, "table", trace(bench, effort.events), "regions"]
    ours, theirs = fastest(effort.turns, table, [uftrace, "report", "--no-pager", "-d", data])
    shutil.rmtree(data)
    per_event = 1e9 / effort.events
    yield compare("table regions, per event", ours * per_event, "ns", "uftrace", theirs * per_event, 0.1)


def decoding(bench: Bench, effort: Effort) -> Iterator[Figure]:
    directory = trace(bench, effort.events)
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    scan: Command = [*one_core, bench.binary, "table", directory, "traces"]
    read: Command = [*one_core, "cat", *(directory / "processes").iterdir()]
    ours, floor = (seconds * 1e9 / effort.events for seconds in fastest(effort.turns, scan, read))
    # Either target will do.
    yield Figure("decoding, per event", ours, "ns", "just reading", floor, ours / floor, None)
    yield compare("decoding, per event", ours, "ns", "limit", max(10, 3 * floor), 1)


def otf2(bench: Bench, effort: Effort) -> Iterator[Figure]:
    out = bench.scratch / "out"
    export: Command = [bench.binary, "export", trace(bench, effort.events), "--format", "otf2", "-o", out]
    read: Command = [require("otf2-print", "otf2-tools"), "--silent", out / "traces.otf2"]
    turns = []
    for _ in range(effort.turns):
        turns.append((run(export), run(read)))
        shutil.rmtree(out)
    ours, theirs = (min(turn[side] for turn in turns) for side in (0, 1))
    yield compare("OTF2 export", ours, "s", "otf2-print", theirs, 0.5)


def peak_mib_and_seconds(bench: Bench, events: int, verb: str, *options: str) -> tuple[float, float]:
    # Text of every event would fill the disk, and is not kept.
    folder, report = bench.scratch / "written", bench.scratch / "peak"
    out = Path("/dev/null") if options[-1] in ("csv", "json") else folder / "out"
    folder.mkdir()
    # A child of this script would start with the script's own peak.
    timed: Command = [require("/usr/bin/time", "time"), "-f", "%M", "-o", report]
    seconds = run([*timed, bench.binary, verb, trace(bench, events), *options, "-o", out])
    shutil.rmtree(folder)
    return int(report.read_text()) / 1024, seconds


def memory(bench: Bench, effort: Effort) -> Iterator[Figure]:
    commands = [["export", "--format", name] for name in ("otf2", "otf", "perfetto", "folded")]
    commands += [["table", "events", "--format", name] for name in ("parquet", "csv", "json")]
    for command in commands:
        name = " ".join(word for word in command if word != "--format")
        peak, seconds = peak_mib_and_seconds(bench, effort.events, *command)
        tenth, _ = peak_mib_and_seconds(bench, effort.events // 10, *command)
        yield compare(f"{name} ({seconds:.1f} s)", peak, "MiB", "limit", MEMORY_MIB, 1)
        yield compare(name, peak, "MiB", "a tenth", tenth, 1 + GROWTH_MIB / tenth)


if __name__ == "__main__":
    full, quick = Effort(events=100_000_000, turns=3), Effort(events=10_000_000, turns=1)
    sys.exit(main(__doc__, [regions, decoding, otf2, memory], full, quick))
