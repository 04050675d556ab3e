"""Measures each roof with `purlin machine` and with likwid-bench. docs/roofs.md has the method."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from jobs import LIMIT_S, Bench, require

LIKWID_SECONDS = 0.01
LIKWID_REPETITIONS = 4
Roofs = dict[tuple[str, int], float]


@dataclass(frozen=True)
class Pair:
    roof: str
    threads: int
    ours: float
    kernel: str
    theirs: float


def purlin_machine(bench: Bench, *options: str) -> tuple[float, Roofs]:
    """The seconds that it took, and the table that it printed."""
    command = ["env", f"PURLIN_CACHE={bench.scratch}", str(bench.binary), "machine", *options]
    start = time.perf_counter()
    table = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=LIMIT_S).stdout
    seconds = time.perf_counter() - start
    header, *rows = (line.split() for line in table.split("\n\n")[1].splitlines())
    cells = ((row[0], int(threads), cell) for row in rows for threads, cell in zip(header[1:], row[2:]))
    return seconds, {(name, threads): float(cell) for name, threads, cell in cells if cell != "-"}


def kernels(roof: str) -> list[str]:
    """likwid-bench's kernels for a roof, at the widest vectors that this CPU has."""
    flags = Path("/proc/cpuinfo").read_text().split()
    width = "avx512" if "avx512f" in flags else "avx" if "avx" in flags else "sse"
    fused = "_fma" if "fma" in flags else ""
    arithmetic = {"fp64": [f"peakflops_{width}{fused}"], "fp32": [f"peakflops_sp_{width}{fused}"]}
    return arithmetic.get(roof, [f"load_{width}", f"update_{width}"])


def bytes_per_thread(roof: str, threads: int) -> int:
    """For one thread, or for a thread on every CPU."""
    share = {}
    for index in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"):
        names = ("type", "level", "size", "shared_cpu_map")
        kind, level, size, users = ((index / name).read_text().strip() for name in names)
        if kind != "Instruction":
            sharers = min(threads, int(users.replace(",", ""), 16).bit_count())
            share[int(level)] = int(size.rstrip("K")) * 1024 // sharers
    if roof == "dram":
        return max(4 * sum(share.values()), 2**29 // threads)
    if roof in ("l2", "l3"):
        inner, own = share[int(roof[1]) - 1], share[int(roof[1])]
        return min(inner + own // 2, 8 * inner)
    # More than Purlin takes, to thin out what likwid-bench spends between passes.
    return share[1] * 3 // 4


def likwid_bench(kernel: str, roof: str, threads: int, expected: float) -> float:
    size = bytes_per_thread(roof, threads) * threads
    work_per_byte = {"fp64": 30 / 8, "fp32": 30 / 4}.get(roof, 2)
    passes = max(2, round(LIKWID_SECONDS * expected * 1e9 / (size * work_per_byte)))
    group = f"N:{size // 1000}kB:{threads}"
    command = [require("likwid-bench", "likwid"), "-t", kernel, "-W", group, "-i", str(passes)]
    job = subprocess.run(command, capture_output=True, text=True, timeout=LIMIT_S)
    label = "MFlops/s" if roof.startswith("fp") else "MByte/s"
    found = re.search(rf"^{label}:\s+(\S+)$", job.stdout, re.MULTILINE)
    if not found:
        sys.exit(f"`{' '.join(command)}` failed:\n{job.stdout}{job.stderr}")
    return float(found[1]) / 1000


def in_turn(bench: Bench, turns: int) -> list[Pair]:
    """Each tool's best, from about equally many repetitions of equal length."""
    teams = (1, len(os.sched_getaffinity(0)))
    ours: Roofs = {}
    theirs: dict[tuple[str, int], tuple[float, str]] = {}
    for _ in range(turns):
        for key, value in purlin_machine(bench, "--seconds", "2")[1].items():
            if "-" not in key[0] and key[1] in teams:
                ours[key] = max(value, ours.get(key, 0))
        trials = [(key, kernel) for key in ours for kernel in kernels(key[0])] * LIKWID_REPETITIONS
        for key, kernel in trials:
            theirs[key] = max((likwid_bench(kernel, *key, ours[key]), kernel), theirs.get(key, (0, "")))
    return [Pair(*key, value, theirs[key][1], theirs[key][0]) for key, value in ours.items()]
