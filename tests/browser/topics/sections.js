// The figures of each section are those of `purlin table`.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { open } from "../support/browser.js";
import { assertShows, shownRows } from "../support/figures.js";
import { file, heapFile, heapRun, program, run } from "../support/planted.js";
import {
  PURLIN,
  compile,
  execute,
  measure,
  mpirun,
  purlin,
  report,
  scratch,
  table,
} from "../support/runs.js";
import { tooltip } from "../support/timeline.js";

/** The page's table has the first of these rows; `columns` gives each title's column. */
async function assertTable(page, name, rows, columns) {
  const shown = await shownRows(page, name);
  assert(shown.length > 0 && shown.length <= rows.length, name);
  shown.forEach((row, at) => {
    for (const [title, column] of Object.entries(columns)) {
      if (typeof rows[at][column] === "string") assert.equal(row[title], rows[at][column]);
      else assertShows(row[title], rows[at][column]);
    }
  });
}

test("the overview has the findings, the efficiencies and each rank's time", async (t) => {
  const page = await open(t, file);
  assert.deepEqual(
    await page.locator(".claim").allTextContents(),
    table(run, "findings").map((row) => row.text),
  );
  for (const { metric, value } of table(run, "efficiency")) {
    assertShows(await page.locator(`[data-metric="${metric}"] output`).textContent(), value);
  }
  const [early, late] = table(run, "time-split");
  const waited = table(run, "waits")
    .filter((row) => row.rank === 0)
    .reduce((sum, row) => sum + row.time_s, 0);
  assert(Math.abs(early.waiting_s - waited) < 1e-6 && waited > 0.2 && late.compute_s >= 0.4);
  const parts = early.compute_s + early.mpi_s + early.waiting_s + early.openmp_s + early.io_s;
  assert(Math.abs(parts - early.time_s) < 1e-6);
  await page.locator(".split .meter").first().focus();
  assertShows((await tooltip(page)).Waiting.split(",")[0], early.waiting_s);
});

test("a hybrid job's two pairs of factors are two groups", async (t) => {
  const groups = await (
    await open(t, file)
  ).evaluate(async () => {
    const { efficiencyCard } = await import("purlin/overview/efficiency.js");
    const factors = ["load-balance", "communication", "mpi-parallel", "openmp-parallel"];
    const rows = [["parallel", 0.25, null], ...factors.map((name) => [name, 0.5, "parallel"])];
    const card = efficiencyCard([{ metrics: { columns: ["metric", "value", "parent"], rows } }]);
    return [...card.querySelectorAll("li")].map((item) => item.dataset.metric ?? "|").join(" ");
  });
  assert.equal(
    groups,
    "parallel load-balance communication | parallel mpi-parallel openmp-parallel",
  );
});

test("the tables have the rows of purlin table", async (t) => {
  const page = await open(t, file);
  const tables = {
    waits: { "Waits in": "call", Kind: "kind", Time: "time_s", Calls: "calls" },
    "critical-path": { Time: "time_s", Share: "share" },
    "mpi-site-totals": {
      Call: "call",
      Time: "time_s",
      Calls: "calls",
      Sent: "bytes_sent",
      Least: "rank_min_s",
      Most: "rank_max_s",
    },
    "hotspot-functions": {
      Function: "function",
      Time: "time_s",
      Share: "share",
      Samples: "samples",
    },
    "hotspot-lines": { Time: "time_s", Share: "share" },
    "region-totals": { Region: "region", Own: "exclusive_s", Calls: "calls" },
  };
  for (const [name, columns] of Object.entries(tables))
    await assertTable(page, name, table(run, name), columns);
  const by = (run, name, column) => table(run, name).sort((a, b) => b[column] - a[column]);
  const heap = await open(t, heapFile);
  const isOwn = (row) => Number(row.kind === "program");
  const stacks = by(heapRun, "heap", "leaked_bytes");
  stacks.sort((a, b) => isOwn(b) - isOwn(a) || b.bytes - a.bytes);
  await assertTable(heap, "heap", stacks, { Allocated: "bytes", "Not freed": "leaked_bytes" });
  // Thousands of MPI's stacks have more bytes.
  await heap.getByLabel("Filter heap", { exact: true }).fill("strdup");
  const leak = (await shownRows(heap, "heap")).find((row) => row.Function === "lose");
  assert.deepEqual(
    [leak.Through, leak["Called from"], leak["Not freed"]],
    ["strdup", "main", "13 B"],
  );
  await assertTable(page, "io", by(run, "io", "time_s"), {
    File: "path",
    Written: "bytes_written",
    Time: "time_s",
  });
});

test("the matrix and the histogram have the ten messages of 4 KiB", async (t) => {
  const page = await open(t, file);
  await page.locator(".matrix").focus();
  for (const key of ["ArrowRight", "ArrowDown"]) await page.keyboard.press(key);
  assert.deepEqual(await tooltip(page), {
    title: "From rank 1 to rank 0",
    Messages: "10",
    Bytes: "41.0 kB",
  });
  await page.locator(".histogram [tabindex]").focus();
  const { title, Calls } = await tooltip(page);
  assert.deepEqual([title, Calls], ["4 KiB to under 8 KiB", "10"]);
  const [{ min_bytes, max_bytes, calls, bytes_sent }] = table(run, "message-sizes");
  assert.deepEqual([min_bytes, max_bytes, calls, bytes_sent], [4096, 8191, 10, 40960]);
});

test("the flame graph widens a function, and the call tree closes a branch", async (t) => {
  const page = await open(t, file);
  const { inclusive_s } = table(run, "hotspot-functions").find((row) => row.function === "work");
  const inTree = async () =>
    (await shownRows(page, "calltree")).find((row) => row.Function === "work");
  assertShows((await inTree())["With callees"], inclusive_s);
  await page.locator(".tree").getByRole("button", { name: "main", exact: true }).click();
  assert.equal(await inTree(), undefined);

  const box = page.locator(".flame").getByRole("button", { name: "work", exact: true });
  const share = async () =>
    (await box.boundingBox()).width / (await page.locator(".flame").boundingBox()).width;
  const all = table(run, "hotspots").reduce((sum, row) => sum + row.time_s, 0);
  assert(Math.abs((await share()) - inclusive_s / all) < 0.01);
  await box.click();
  assert((await share()) > 0.99);
});

test("the roofline has a dot for the kernel, at the level that is chosen", async (t) => {
  const how =
    "roofline --cache-sim full --caches L1=16K:8,L2=128K:8,L3=1M:16 --peak-gflops 50 --peak-bw 20";
  const counted = measure(how.split(" "), [
    compile("tests/programs/traffic/kernels.c", "-O2"),
    "triad",
    4 << 20,
    20,
  ]);
  const page = await open(t, report(counted));
  const intensityAt = async (level) => {
    await page.getByRole("button", { name: level, exact: true }).first().click();
    const dot = page.locator('.dot[aria-label="triad"]');
    await dot.focus();
    const ticks = await page
      .locator(".roofline .tick")
      .evaluateAll((all) =>
        all.slice(0, 2).map((tick) => [Number(tick.textContent), tick.x.baseVal[0].value]),
      );
    const decades =
      (Number(await dot.getAttribute("cx")) - ticks[0][1]) / (ticks[1][1] - ticks[0][1]);
    assertShows((await tooltip(page))[`FLOPs per byte at ${level}`], ticks[0][0] * 10 ** decades);
    return ticks[0][0] * 10 ** decades;
  };
  // Two FLOPs for 24 bytes at the core, and for 32 in memory.
  assert(Math.abs((await intensityAt("L1")) - 2 / 24) < 0.001);
  assert(Math.abs((await intensityAt("DRAM")) - 2 / 32) < 0.001);
  const [program] = await shownRows(page, "roofline");
  assertShows(program.DRAM, table(counted, "roofline")[0].dram_bytes);
  assert.equal(program.Verdict, "memory-bound");
});

test("a comparison opens with the changes, and still judges its limits", async (t) => {
  const [shorter, output] = [measure(["run"], mpirun(2, program, 4)), join(scratch, "diff.html")];
  execute([PURLIN, "diff", shorter, run, "-o", output, "--fail-over", "messages=10"], {
    status: 3,
  });
  const page = await open(t, output);
  assert.equal(await page.locator("h2").first().textContent(), "Changes");
  const totals = await shownRows(page, "totals");
  const messages = {
    Measure: "messages",
    A: "4",
    B: "10",
    Change: "+6",
    Relative: "+150.0%",
    Status: "over the limit of 10%",
  };
  assert.deepEqual(
    totals.find((row) => row.Measure === "messages"),
    messages,
  );
  const rows = JSON.parse(purlin("diff", shorter, run, "--format", "json"));
  assertShows(totals[0].B, rows[0].b);
});

test("a job that was killed in a deadlock says so first", async (t) => {
  // After a second signal, mpirun would leave its ranks behind.
  const job = ["timeout", "--foreground", 1.5, ...mpirun(2, compile("examples/deadlock.c"))];
  const page = await open(t, report(measure(["run", "--trace"], job, { status: 124 })));
  assert.match(await page.locator("#overview .alarm").first().textContent(), /deadlock/i);
  assert.equal((await shownRows(page, "pending")).length, 2);
});
