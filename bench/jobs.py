"""Runs one job at a time, natively or under a tool, on shared memory and loopback."""

import json
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

HERE = Path(__file__).resolve().parent
LIMIT_S = 600
HARMLESS = ("no-debug-info", "roofs", "stretched")  # warnings that no lost data lies behind
MPIRUN = (
    "mpirun.openmpi --allow-run-as-root --mca pml ob1 --mca btl self,vader "
    f"--mca oob_tcp_if_include lo --timeout {LIMIT_S}"
).split()


def require(name: str, package: str) -> str:
    """A program on PATH or an absolute path; if it is missing, exits with the install command."""
    if not (Path(name).exists() if name.startswith("/") else shutil.which(name)):
        sys.exit(f"{name} is missing: sudo apt-get install {package}")
    return name


@dataclass(frozen=True)
class Tool:
    """Words that go before the launcher, and between it and the program; and Purlin's tables that must have rows."""

    outside: Sequence[str] = ()
    inside: Sequence[str] = ()
    fills: Sequence[str] = ()


NATIVE = Tool()


def eztrace() -> Tool:
    return Tool(inside=[require("eztrace", "eztrace"), "-t", "openmpi"])


def cachegrind() -> Tool:
    return Tool(inside=[require("valgrind", "valgrind"), "--tool=cachegrind", "--cache-sim=yes"])


@dataclass(frozen=True)
class Outcome:
    seconds: float
    stdout: str
    recorded_bytes: int

    @property
    def result(self) -> float:
        """The figure that one of this folder's programs printed."""
        found = re.search(r"^result (\S+)$", self.stdout, re.MULTILINE)
        if not found:
            sys.exit(f"no result in:\n{self.stdout}")
        return float(found[1])


@dataclass(frozen=True)
class Bench:
    binary: Path
    scratch: Path

    @property
    def folder(self) -> Path:
        """Where the latest job ran."""
        return self.scratch / "job"

    def purlin(self, *options: str, fills: Sequence[str] = ("mpi-sites",)) -> Tool:
        return Tool(outside=[str(self.binary), "run", "-q", "-o", "run", *options, "--"], fills=fills)

    def roofline(self, *also_fills: str, cache_sim: str = "off") -> Tool:
        command = [str(self.binary), "roofline", "-q", "-o", "run", "--cache-sim", cache_sim, "--"]
        return Tool(outside=command, fills=["work", *also_fills])

    def compile(self, name: str, *flags: str, with_mpi: bool = True) -> str:
        compiler = require("mpicc.openmpi", "libopenmpi-dev") if with_mpi else require("gcc", "gcc")
        built = self.scratch / Path(name).stem
        subprocess.run([compiler, "-O2", "-g", HERE / name, "-o", built, *flags], check=True)
        return str(built)

    def run(self, tool: Tool, ranks: int, program: Sequence[str], inputs: Sequence[Path] = ()) -> Outcome:
        require(MPIRUN[0], "openmpi-bin")
        return self.time(tool, [*tool.outside, *MPIRUN, "-n", str(ranks), *tool.inside, *program], inputs)

    def run_without_mpi(self, tool: Tool, threads: int, program: Sequence[str]) -> Outcome:
        setting = ["timeout", str(LIMIT_S), "env", f"OMP_NUM_THREADS={threads}"]
        return self.time(tool, [*setting, *tool.outside, *tool.inside, *program], [])

    def time(self, tool: Tool, command: Sequence[str], inputs: Sequence[Path]) -> Outcome:
        """Runs in an empty folder. The time is the whole command's, start-up included."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        for path in inputs:
            shutil.copy(path, self.folder)
        start = time.perf_counter()
        job = subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if job.returncode != 0:
            sys.exit(f"`{' '.join(command)}` failed:\n{job.stdout}{job.stderr}")
        # Both tools write into a subfolder, and no program does.
        recorded = sum(path.stat().st_size for path in self.folder.glob("*/**/*") if path.is_file())
        if tool.fills:
            doubts = [row["text"] for row in self.table("warnings") if row["kind"] not in HARMLESS]
            if doubts or not all(self.table(name) for name in tool.fills):
                sys.exit(f"`{' '.join(command)}` did not record everything: {doubts}")
        return Outcome(seconds, job.stdout, recorded)

    def table(self, name: str) -> list[dict[str, Any]]:
        """A table of the latest job."""
        command = [str(self.binary), "table", str(self.folder / "run"), name, "--format", "json"]
        rows: list[dict[str, Any]] = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        return rows
