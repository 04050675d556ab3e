#!/usr/bin/env python3
"""Times programs under `purlin roofline` and natively, and compares the slowdown with the target.

Exits 1 if a target is missed. docs/performance.md describes the method.
"""

import argparse
import os
import sys
from pathlib import Path
from statistics import geometric_mean, median
from typing import Iterator, Mapping, Sequence

sys.dont_write_bytecode = True
from jobs import HERE, NATIVE, Bench, Outcome, Tool, cachegrind, require  # noqa: E402
from run import Figure, compare, in_turn, parse, report, slowdown  # noqa: E402

KERNELS = ("dense", "sparse", "stencil", "fft", "sort")
MEAN_TARGET, WORST_TARGET = 1.10, 1.25
SAMPLED_TARGET, FULL_TARGET, CACHEGRIND_TARGET = 2.0, 12.0, 1 / 3
# How far the mean on more threads may exceed that on one: the spread of repeated measurements.
NOISE = 1.02


def pairs(bench: Bench, turns: int, threads: int, program: Sequence[str]) -> tuple[list[Outcome], list[Outcome]]:
    """The counted runs, and the native ones."""
    tools = [NATIVE, bench.roofline()]
    native, counted = in_turn(turns, tools, lambda tool: bench.run_without_mpi(tool, threads, program))
    if "\nresult " in "\n" + native[0].stdout and len({outcome.result for outcome in native + counted}) > 1:
        sys.exit(f"`{' '.join(program)}` did not give the same result each time")
    return counted, native


def suite(bench: Bench, turns: int, programs: Mapping[str, Sequence[str]], threads: Sequence[int]) -> Iterator[Figure]:
    means = {}
    for count in threads:
        on = "1 thread" if count == 1 else f"{count} threads"
        ratios = []
        for name, program in programs.items():
            figure = slowdown(f"{name}, {on}", *pairs(bench, turns, count, program), WORST_TARGET)
            ratios.append(figure.ratio)
            yield figure
        means[count] = geometric_mean(ratios)
        yield compare(f"geometric mean, {on}", means[count], "×", "native", 1, MEAN_TARGET)
        if count > 1 and 1 in means:
            yield compare(f"geometric mean, {on}", means[count], "×", "1 thread", means[1], NOISE)


def kernels(bench: Bench, turns: int) -> Iterator[Figure]:
    binary = bench.compile("kernels.c", "-O3", "-march=native", "-fopenmp", "-lm", with_mpi=False)
    return suite(bench, turns, {name: [binary, name] for name in KERNELS}, (1, 2))


def simulated(bench: Bench, turns: int, threads: int, program: Sequence[str], mode: str) -> list[list[Outcome]]:
    """The runs with the cache model, and the native ones."""
    model = bench.roofline(cache_sim=mode)

    def run(tool: Tool) -> Outcome:
        outcome = bench.run_without_mpi(tool, threads, program)
        if tool is model and bench.table("roofline")[0]["dram_bytes"] is None:
            sys.exit(f"`{' '.join(program)}` has no traffic with --cache-sim {mode}")
        return outcome

    ours, native = in_turn(turns, [model, NATIVE], run)
    if len({outcome.result for outcome in ours + native}) > 1:
        sys.exit(f"`{' '.join(program)}` did not give the same result each time")
    return [ours, native]


def sampled(bench: Bench, turns: int) -> Iterator[Figure]:
    binary = bench.compile("kernels.c", "-O3", "-march=native", "-fopenmp", "-lm", with_mpi=False)
    for threads, on in ((1, "1 thread"), (2, "2 threads")):
        for name in KERNELS:
            ours, native = simulated(bench, turns, threads, [binary, name], "sampled")
            yield slowdown(f"{name}, sampled, {on}", ours, native, SAMPLED_TARGET)


def full(bench: Bench, turns: int) -> Iterator[Figure]:
    # Valgrind cannot run AVX-512.
    flags = ["-O3", "-march=native", "-mno-avx512f", "-DSHORTER=10", "-fopenmp", "-lm"]
    binary = bench.compile("kernels.c", *flags, with_mpi=False)
    for name in KERNELS:
        ours, native = simulated(bench, min(turns, 3), 1, [binary, name], "full")
        figure = slowdown(f"{name}, full", ours, native, FULL_TARGET)
        yield figure
        peer = bench.run_without_mpi(cachegrind(), 1, [binary, name])
        yield compare(figure.what, figure.ours, "s", "cachegrind", peer.seconds, CACHEGRIND_TARGET)


def lammps(bench: Bench, turns: int) -> Iterator[Figure]:
    example = Path(require("/usr/share/lammps/examples/melt/in.melt", "lammps-examples")).read_text()
    script = bench.scratch / "in.melt"
    script.write_text(example.replace("run\t\t250", "run 2000"))
    program = [require("lmp", "lammps"), "-in", script.name]
    tools = [NATIVE, bench.roofline("mpi-sites")]
    native, counted = in_turn(turns, tools, lambda tool: bench.run(tool, 2, program, [script]))
    if not all("for 2000 steps" in outcome.stdout for outcome in native + counted):
        sys.exit("LAMMPS did not run 2,000 steps")
    yield slowdown("LAMMPS melt, 2 ranks, 2000 steps", counted, native, 1.2)


def python(bench: Bench, turns: int) -> Iterator[Figure]:
    program = [require("/usr/bin/python3", "python3"), str(HERE / "call_heavy.py")]
    yield slowdown("CPython, call-heavy", *pairs(bench, turns, 1, program), 2.0)


def startup(bench: Bench, turns: int) -> Iterator[Figure]:
    counted, native = pairs(bench, 6 * turns, 1, ["/bin/true"])
    added = median(ours.seconds - theirs.seconds for ours, theirs in zip(counted, native))
    yield compare("added to /bin/true", 1000 * added, "ms", "limit", 20, 1)


ROWS = {row.__name__: row for row in (kernels, sampled, full, lammps, python, startup)}


def programs_in(folder: str) -> dict[str, list[str]]:
    files = sorted(Path(folder).resolve().glob("*"))
    programs = {file.name: [str(file)] for file in files if file.is_file() and os.access(file, os.X_OK)}
    if not programs:
        raise argparse.ArgumentTypeError(f"no programs in {folder}")
    return programs


def thread_counts(text: str) -> list[int]:
    if not all(word.isdecimal() and int(word) > 0 for word in text.split(",")):
        raise argparse.ArgumentTypeError("must be numbers above 0, such as 1,2")
    return sorted(map(int, text.split(",")))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binaries", type=programs_in, metavar="DIR", help="time the programs in DIR instead")
    parser.add_argument("--threads", type=thread_counts, default=[1], metavar="LIST", help="for --binaries; default: 1")
    options = parse(parser, list(ROWS))
    turns = 1 if options.quick else 5

    def measure(bench: Bench) -> Iterator[Figure]:
        # The first run unpacks the runtime.
        bench.run_without_mpi(bench.roofline(), 1, ["/bin/true"])
        if options.binaries:
            yield from suite(bench, turns, options.binaries, options.threads)
        for row in options.rows or ([] if options.binaries else ROWS):
            yield from ROWS[row](bench, turns)

    return report(options.purlin, measure)


if __name__ == "__main__":
    sys.exit(main())
