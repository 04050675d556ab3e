#!/usr/bin/env python3
"""Measures the commands on generated runs of up to 10,000 ranks and a billion events.

Exits 1 if a target is missed. docs/cluster.md describes the method.
"""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Iterator

sys.dont_write_bytecode = True
from analysis import Command, fastest, run  # noqa: E402
from jobs import HERE, MPIRUN, Bench, require  # noqa: E402
from run import Figure, compare, main  # noqa: E402

MEMORY_MIB = 2048
DESCRIPTORS = 256
SUMMARY_S = 5
TENFOLD = 12
RANKS_PER_HOST = 100
LONG_LIMIT_S = 3600


@dataclass(frozen=True)
class Effort:
    ranks: int
    events: int
    turns: int


@cache
def generator(purlin: Path) -> Path:
    beside = purlin.with_name("purlin-generate")
    if not beside.exists():
        subprocess.run(["cargo", "build", "--release", "--locked", "-p", "purlin-generate"], cwd=HERE, check=True)
    return beside if beside.exists() else HERE.parent / "target/release/purlin-generate"


def generated(bench: Bench, ranks: int, events: int, *options: str) -> Path:
    """On many hosts with wrong clocks, so that their alignment is a part of each figure."""
    directory = bench.scratch / f"{ranks}x{events}{''.join(options)}.purlin"
    if not directory.exists():
        hosts = max(2, ranks // RANKS_PER_HOST)
        run([generator(bench.binary), directory, str(ranks), str(events), str(hosts), *options])
    return directory


def limited(bench: Bench, what: str, *arguments: str | Path) -> Iterator[Figure]:
    """One command's time and peak memory, with few descriptors."""
    figures = bench.scratch / "figures"
    timed: Command = [require("/usr/bin/time", "time"), "-f", "%e %M", "-o", figures, bench.binary, *arguments]
    command: Command = [require("prlimit", "util-linux"), f"--nofile={DESCRIPTORS}", *timed]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True, timeout=LONG_LIMIT_S)
    seconds, kibibytes = figures.read_text().split()
    yield compare(f"{what}, {float(seconds):.1f} s", int(kibibytes) / 1024, "MiB", "limit", MEMORY_MIB, 1)


def tenfold(bench: Bench, effort: Effort, what: str, large: Path, small: Path) -> Figure:
    ours, tenth = fastest(effort.turns, [bench.binary, "report", large], [bench.binary, "report", small])
    return compare(what, ours, "s", "a tenth", tenth, TENFOLD)


def summary(bench: Bench, effort: Effort) -> Iterator[Figure]:
    large, small = (generated(bench, ranks, 1600 * ranks, "--profile") for ranks in (effort.ranks, effort.ranks // 10))
    growth = tenfold(bench, effort, "report of a profile", large, small)
    yield compare(growth.what, growth.ours, "s", "limit", SUMMARY_S, 1)
    yield growth
    yield from limited(bench, "report", "report", large)
    yield from limited(bench, "html", "report", large, "-o", bench.scratch / "page.html")
    yield from limited(bench, "diff", "diff", large, large)
    yield from limited(bench, "table hotspots", "table", large, "hotspots")


def growth(bench: Bench, effort: Effort) -> Iterator[Figure]:
    ranks, events = effort.ranks, effort.events // 20
    large, small = generated(bench, ranks, events), generated(bench, ranks // 10, events // 10)
    yield tenfold(bench, effort, "report, by ranks", large, small)
    large, small = generated(bench, ranks // 100, events), generated(bench, ranks // 100, events // 10)
    yield tenfold(bench, effort, "report, by events", large, small)


def commands(bench: Bench, effort: Effort) -> Iterator[Figure]:
    directory, out = bench.scratch / "commands.purlin", bench.scratch / "out"
    shutil.copytree(generated(bench, effort.ranks, effort.events // 100), directory)
    yield from limited(bench, "analyze", "analyze", directory)
    yield from limited(bench, "html", "report", directory, "-o", bench.scratch / "page.html")
    for name in ("report", "status", "filter"):
        yield from limited(bench, name, name, directory)
    yield from limited(bench, "table events", "table", directory, "events")
    for form in ("otf2", "otf", "perfetto"):
        yield from limited(bench, form, "export", directory, "--format", form, "-o", f"{out}.{form}")
    yield from limited(bench, "import", "import", f"{out}.otf2/traces.otf2", "-o", out)


def team(bench: Bench, effort: Effort) -> Iterator[Figure]:
    directory = bench.scratch / "team.purlin"
    shutil.copytree(generated(bench, effort.ranks // 10, effort.events // 50), directory)
    analyze: Command = [bench.binary, "analyze", directory]
    one_core: Command = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *analyze]
    require(MPIRUN[0], "openmpi-bin")
    two, one = fastest(effort.turns, [*MPIRUN, "-n", "2", *analyze], one_core)
    yield Figure("analyze, two processes", two, "s", "one core", one, two / one, None)


def billion(bench: Bench, effort: Effort) -> Iterator[Figure]:
    directory = generated(bench, effort.ranks // 100, effort.events)
    yield from limited(bench, "analyze", "analyze", directory)
    yield from limited(bench, "report after it", "report", directory)
    shutil.rmtree(directory)


if __name__ == "__main__":
    full, quick = Effort(ranks=10_000, events=10**9, turns=2), Effort(ranks=1000, events=10**8, turns=1)
    sys.exit(main(__doc__, [summary, growth, commands, team, billion], full, quick))
