#!/usr/bin/env python3
"""Measures Purlin's cost beside a peer or a floor, and compares it with the target.

Exits 1 if a target is missed. docs/performance.md describes the method.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Callable, Iterable, Iterator, Sequence, TypeVar

sys.dont_write_bytecode = True
from jobs import HERE, NATIVE, Bench, Outcome, Tool, eztrace, require  # noqa: E402
import likwid  # noqa: E402

T = TypeVar("T")


@dataclass(frozen=True)
class Effort:
    turns: int
    calls: int
    hpcc_turns: int
    lammps_pairs: int
    lammps_seconds: float


FULL = Effort(turns=15, calls=1_200_000, hpcc_turns=5, lammps_pairs=10, lammps_seconds=10)
QUICK = Effort(turns=3, calls=600_000, hpcc_turns=1, lammps_pairs=2, lammps_seconds=1)
WORKLOADS = {"message": 3, "allreduce": 1}  # calls per round


@dataclass(frozen=True)
class Figure:
    what: str
    ours: float
    unit: str
    peer: str
    theirs: float
    ratio: float
    target: float | None

    @property
    def missed(self) -> bool:
        return self.target is not None and not self.ratio <= self.target

    def __str__(self) -> str:
        verdict = "" if self.target is None else f"{self.target:6.2f}  {'MISSED' if self.missed else 'met'}"
        ours, theirs = (f"{value:8.2f} {self.unit:3}" for value in (self.ours, self.theirs))
        return f"{self.what:36} {ours}  {self.peer:12} {theirs} {self.ratio:7.3f}  {verdict}".rstrip()


HEADER = f"{'':36} {'figure':>8}      {'beside':25} {'ratio':>7}  target"


def compare(what: str, ours: float, unit: str, peer: str, theirs: float, target: float) -> Figure:
    return Figure(what, ours, unit, peer, theirs, ours / theirs if theirs > 0 else float("nan"), target)


def in_turn(turns: int, tools: Sequence[T], run: Callable[[T], Outcome]) -> list[list[Outcome]]:
    """Each tool's outcomes. Every other turn goes backwards, so that drift favours none."""
    outcomes: list[list[Outcome]] = [[] for _ in tools]
    for turn in range(turns):
        for index in range(len(tools))[:: -1 if turn % 2 else 1]:
            outcomes[index].append(run(tools[index]))
    return outcomes


def added_ns(bench: Bench, effort: Effort, workload: str, base: Tool, tools: Sequence[Tool]) -> list[float]:
    """The time that each tool adds to one call, over `base`."""
    program = [bench.compile("calls.c"), workload, str(effort.calls // WORKLOADS[workload])]
    outcomes = in_turn(effort.turns, [base, *tools], lambda tool: bench.run(tool, 1, program))
    # Whatever else the host does only ever adds time, and far more than the nanoseconds at stake.
    without, *others = (min(outcome.result for outcome in each) for each in outcomes)
    return [other - without for other in others]


def slowdown(what: str, measured: list[Outcome], native: list[Outcome], target: float | None) -> Figure:
    ratio = median(ours.seconds / theirs.seconds for ours, theirs in zip(measured, native))
    ours, theirs = (median(outcome.seconds for outcome in each) for each in (measured, native))
    return Figure(what, ours, "s", "native", theirs, ratio, target)


def profile(bench: Bench, effort: Effort) -> Iterator[Figure]:
    floor = Tool(inside=["env", "LD_PRELOAD=" + bench.compile("floor.c", "-shared", "-fPIC")])
    for workload in WORKLOADS:
        ours, theirs = added_ns(bench, effort, workload, NATIVE, [bench.purlin(), floor])
        yield compare(f"added per call, {workload}", ours, "ns", "clock twice", theirs, 1.8)


def trace(bench: Bench, effort: Effort) -> Iterator[Figure]:
    for workload in WORKLOADS:
        ours, theirs = added_ns(bench, effort, workload, NATIVE, [bench.purlin("--trace"), eztrace()])
        yield compare(f"added per traced call, {workload}", ours, "ns", "EZTrace", theirs, 0.25)


def depth(bench: Bench, effort: Effort) -> Iterator[Figure]:
    depths = (2, 8, 32)
    tools = [bench.purlin("--depth", str(frames)) for frames in depths]
    bench.run(tools[-1], 1, [bench.compile("calls.c"), "allreduce", "10"])
    if not any("frame_31" in row["stack"] for row in bench.table("mpi-sites")):
        sys.exit("--depth 32 did not reach the 32nd frame")
    for frames, added in zip(depths, added_ns(bench, effort, "allreduce", bench.purlin(), tools)):
        yield compare(f"per further frame, --depth {frames}", added / (frames - 1), "ns", "limit", 25, 1)


def hpcc(bench: Bench, effort: Effort) -> Iterator[Figure]:
    example = Path(require("/usr/share/doc/hpcc/examples/_hpccinf.txt", "hpcc")).read_text()
    settings = bench.scratch / "hpccinf.txt"
    settings.write_text(example.replace("2            Ps", "1            Ps"))

    def run(tool: Tool) -> Outcome:
        outcome = bench.run(tool, 2, [require("hpcc", "hpcc")], [settings])
        if "Success=1" not in (bench.folder / "hpccoutf.txt").read_text():
            sys.exit("hpcc failed its own checks")
        return outcome

    tools = [NATIVE, bench.purlin(), bench.purlin("--trace"), eztrace()]
    native, profiled, traced, peer = in_turn(effort.hpcc_turns, tools, run)
    yield slowdown("hpcc", profiled, native, 1.2)
    yield slowdown("hpcc, --trace", traced, native, 1.2)
    yield slowdown("hpcc, under EZTrace instead", peer, native, None)
    ours, theirs = (median(outcome.recorded_bytes for outcome in each) / 2**20 for each in (traced, peer))
    yield compare("hpcc, size of the trace", ours, "MiB", "EZTrace", theirs, 0.1)


def melt(bench: Bench, effort: Effort) -> tuple[int, Callable[[Tool], Outcome]]:
    """LAMMPS's example, with the steps that make it last as long as `effort` says."""
    example = Path(require("/usr/share/lammps/examples/melt/in.melt", "lammps-examples")).read_text()
    script = bench.scratch / "in.melt"

    def run(tool: Tool, steps: int) -> Outcome:
        script.write_text(example.replace("run\t\t250", f"run {steps}"))
        return bench.run(tool, 2, [require("lmp", "lammps"), "-in", script.name], [script])

    loop_seconds = float(run(NATIVE, 1000).stdout.split("Loop time of")[1].split()[0])
    steps = round(1000 * effort.lammps_seconds / loop_seconds)
    return steps, lambda tool: run(tool, steps)


def lammps(bench: Bench, effort: Effort) -> Iterator[Figure]:
    steps, run = melt(bench, effort)
    native, profiled = in_turn(effort.lammps_pairs, [NATIVE, bench.purlin()], run)
    yield slowdown(f"LAMMPS melt, {steps} steps", profiled, native, 1.02)


def sampling(bench: Bench, effort: Effort) -> Iterator[Figure]:
    program = bench.compile("interrupted.c", with_mpi=False)
    sampled = Tool(outside=bench.purlin().outside, fills=["hotspots"])
    runs = in_turn(effort.turns, [NATIVE, sampled], lambda tool: bench.run_without_mpi(tool, 1, [program]))
    native, ours = (100 * median(outcome.result for outcome in each) for each in runs)
    yield Figure("time in interruptions", ours, "%", "native", native, (100 - native) / (100 - ours), 1.01)


def summary(bench: Bench, effort: Effort) -> Iterator[Figure]:
    # Where the C library has debug information, naming its samples is most of the work.
    require("/usr/share/doc/libc6-dbg", "libc6-dbg")
    _, run = melt(bench, effort)
    then_date = ["sh", "-c", '"$@" && date +%s.%N', "sh"]
    variants: list[list[str]] = [[], ["--trace"]]
    for options in variants:
        command = [*then_date, str(bench.binary), "run", "-o", "run", *options, "--", *then_date]
        tool = Tool(outside=command, fills=["hotspots"])
        dates = (run(tool).stdout.split()[-2:] for _ in range(effort.hpcc_turns))
        delay = median(float(printed) - float(ended) for ended, printed in dates)
        yield compare(", ".join(["summary after LAMMPS", *options]), delay, "s", "limit", 1, 1)


def memory(bench: Bench, effort: Effort) -> Iterator[Figure]:
    binary = bench.compile("memory.c", "-pthread")
    for what, threads, rounds, tags in [
        ("short run", 1, 1000, "same"),
        ("long run", 1, effort.calls, "same"),
        ("ever new tags, communicators", 1, effort.calls, "fresh"),
        ("16 threads", 16, effort.calls // 16, "same"),
    ]:
        program = [binary, str(threads), str(rounds), tags]
        native, traced = (bench.run(tool, 1, program).result for tool in (NATIVE, bench.purlin("--trace")))
        yield compare(f"memory, {what}", traced - native, "MiB", "limit", 8 + threads, 1)


def io(bench: Bench, effort: Effort) -> Iterator[Figure]:
    binary = bench.compile("io.c", with_mpi=False)
    off, on = Tool(outside=bench.purlin().outside), Tool(outside=bench.purlin("--io").outside, fills=["io"])
    for call in ("write", "fwrite", "fprintf", "fscanf"):
        program = [binary, call, str(effort.calls // 4)]
        outcomes = in_turn(effort.turns, [NATIVE, off, on], lambda tool: bench.run_without_mpi(tool, 1, program))
        native, *measured = (min(outcome.result for outcome in each) for each in outcomes)
        for option, ours in zip(("without --io", "--io"), measured):
            yield Figure(f"a small {call}, {option}", ours, "ns", "native", native, ours / native, None)


def roofs(bench: Bench, effort: Effort) -> Iterator[Figure]:
    for pair in likwid.in_turn(bench, effort.turns):
        what = f"{pair.roof} × {pair.threads}, {pair.kernel}"
        # A roof that is too high misleads as much as one that is too low.
        apart = max(pair.ours / pair.theirs, pair.theirs / pair.ours)
        yield Figure(what, pair.ours, "G/s", "likwid-bench", pair.theirs, apart, 1.05)


def machine(bench: Bench, effort: Effort) -> Iterator[Figure]:
    yield compare("purlin machine", likwid.purlin_machine(bench)[0], "s", "limit", 15, 1)


def build() -> Path:
    command = ["cargo", "build", "--release", "--locked", "-p", "purlin", "--message-format=json-render-diagnostics"]
    cargo = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, text=True)
    if cargo.returncode != 0:
        sys.exit("cannot build purlin")
    built = (json.loads(line).get("executable") for line in cargo.stdout.splitlines())
    return Path(next(filter(None, built)))


def parse(parser: argparse.ArgumentParser, rows: Sequence[str]) -> argparse.Namespace:
    """Adds the options that all benchmarks have. `purlin` is built unless it is given."""
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(rows)}; default: all")
    parser.add_argument("--quick", action="store_true", help="few, short runs: rough figures")
    parser.add_argument("--purlin", type=Path, help="the binary to measure; default: a fresh release build")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in rows]:
        parser.error(f"no row {unknown[0]}; choose from {', '.join(rows)}")
    if options.purlin and not options.purlin.is_file():
        parser.error(f"no file {options.purlin}")
    options.purlin = options.purlin.resolve() if options.purlin else build()
    return options


def report(binary: Path, measure: Callable[[Bench], Iterable[Figure]]) -> int:
    """Prints the figures, and gives the exit status."""
    missed = False
    print(HEADER)
    with tempfile.TemporaryDirectory(prefix="purlin-bench-") as scratch:
        for figure in measure(Bench(binary, Path(scratch))):
            print(figure, flush=True)
            missed |= figure.missed
    return int(missed)


def main(about: str | None, rows: Sequence[Callable[[Bench, T], Iterator[Figure]]], full: T, quick: T) -> int:
    """Runs the rows that the user names, each with the `full` or the `quick` effort."""
    named = {row.__name__: row for row in rows}
    options = parse(argparse.ArgumentParser(description=about), list(named))
    chosen, effort = [named[name] for name in options.rows or named], quick if options.quick else full
    return report(options.purlin, lambda bench: (figure for row in chosen for figure in row(bench, effort)))


if __name__ == "__main__":
    sys.exit(main(__doc__, [profile, trace, depth, hpcc, lammps, sampling, summary, memory, io, roofs, machine], FULL, QUICK))
