// Makes runs with the binary that Cargo has built, in a folder that goes when the tests end.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, extname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
export const PURLIN = process.env.PURLIN_BINARY ?? join(TARGET, "debug/purlin");
const LIMIT_S = Number(process.env.JOB_LIMIT_S ?? 120);
const INSTALL = "tests/run.sh installs and builds what the tests need";

export const scratch = mkdtempSync(join(tmpdir(), "purlin-browser-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

const isSetting = ([name]) => /^(PURLIN_|VT_|OMP_|MPIP$)/.test(name);
export const environment = {
  ...Object.fromEntries(Object.entries(process.env).filter((entry) => !isSetting(entry))),
  PURLIN_CACHE: join(TARGET, "tmp/cache"),
  TMPDIR: scratch,
};

/** Runs a command to its end, and gives its output. It must exit with `status`. */
export function execute(words, { env = {}, status = 0 } = {}) {
  const result = spawnSync("timeout", ["-k", "5", LIMIT_S, ...words].map(String), {
    cwd: scratch,
    env: { ...environment, ...env },
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  if (result.status === 127) throw new Error(`${words[0]} is missing: ${INSTALL}`);
  if (result.status !== status) {
    throw new Error(`${words.join(" ")} gave ${result.status}\n${result.stdout}${result.stderr}`);
  }
  return result;
}

export const purlin = (...words) => execute([PURLIN, ...words]).stdout;

const tables = {};

/** The rows of `purlin table`. */
export const table = (run, name) =>
  JSON.parse((tables[`${run} ${name}`] ??= purlin("table", run, name, "--format", "json")));

/** Builds a C program, with or without MPI; `source` starts at the repository's root. */
export function compile(source, ...options) {
  const binary = join(scratch, basename(source, extname(source)));
  const api = ["-DVTRACE", ...purlin("config", "--cflags", "--libs").trim().split(/\s+/)];
  execute(["mpicc.openmpi", "-g", "-O1", resolve(ROOT, source), "-o", binary, ...api, ...options]);
  return binary;
}

/** The words that start a program on this host, over shared memory and loopback. */
export function mpirun(ranks, ...program) {
  const options = "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader";
  const loopback = "--mca oob_tcp_if_include lo";
  return ["mpirun.openmpi", ...`${options} ${loopback}`.split(" "), "-n", ranks, ...program];
}

let made = 0;

/** Measures a command; `how` is such as `["run", "--trace"]`. Gives the run's directory. */
export function measure(how, command, options) {
  const run = join(scratch, `${++made}.purlin`);
  execute([PURLIN, ...how, "-q", "-o", run, "--", ...command], options);
  return run;
}

/** A made-up run of the benchmarks' solver, whose slowest rank is a third of the way through. */
export function generate(ranks, events) {
  const run = join(scratch, `${++made}.purlin`);
  execute([`${PURLIN}-generate`, run, ranks, events]);
  return run;
}

/** Starts `purlin view`, and gives the process and its URL. It ends by itself at the limit. */
export async function serve(run) {
  const server = spawn(PURLIN, ["view", run], {
    env: environment,
    stdio: ["ignore", "pipe", "ignore"],
    timeout: 1000 * LIMIT_S,
  });
  process.on("exit", () => server.kill());
  const lines = createInterface(server.stdout);
  const [url] = await Promise.race([once(lines, "line"), once(lines, "close")]);
  if (!url) throw new Error(`purlin view ${run} has ended`);
  return { server, url };
}

/** Writes a run's HTML report, and gives its file. */
export function report(run, ...options) {
  const file = join(scratch, `${++made}.html`);
  purlin("report", run, "--format", "html", "-o", file, ...options);
  return file;
}
