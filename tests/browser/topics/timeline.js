// The timeline of a small run, from its file.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { open } from "../support/browser.js";
import { assertShows, shownRows } from "../support/figures.js";
import { MARKUP, file, heapFile, heapRun, run } from "../support/planted.js";
import { table } from "../support/runs.js";
import { colourAt, hashOf, hover, inUrl, pointAt } from "../support/timeline.js";

const events = table(run, "events");
const of = (rank, kind, region) =>
  events.filter((row) => row.rank === rank && row.kind === kind && row.region === region);
/** Rank 0's third receive, and the send that it waits for. */
const [start, end] = ["enter", "leave"].map((kind) => of(0, kind, "MPI_Recv")[2].time_s);
const sent = of(1, "enter", "MPI_Send")[2].time_s;
/** In the flat view, the middle of each rank's lane. */
const [RANK_0, RANK_1] = [17, 57];
const flat = (from, to, more = "") => ({ hash: hashOf(from, to, `&mode=flat${more}`) });
const range = (text) => text.split("_").map(Number);

test("a wait is hatched, and its details name the rank that is late", async (t) => {
  const page = await open(t, file, flat(start, end));
  const { title, Duration, Waits, Where } = await hover(page, 0.5, RANK_0);
  assert.equal(title, "MPI_Recv");
  assert.match(Where, /^planted\.c:\d+$/);
  assertShows(Duration, end - start);
  assertShows(Waits.split(",")[0], sent - start);
  assert.match(Waits, /for rank 1 \(late-sender\)/);
  const stripes = new Set();
  for (let y = 0; y < 6; y++) stripes.add(String(await colourAt(page, 0.5, RANK_0 + y)));
  assert(stripes.size === 2 && stripes.has("213,94,0"), [...stripes].join(" "));

  const late = await hover(page, 0.5, RANK_1);
  assert.deepEqual([late.title, late["Critical path"]], [`work${MARKUP}`, "here"]);
  assert.equal((await hover(page, 0.5, RANK_0))["Critical path"], undefined);
});

test("nested lanes have a row for each depth, and the samples below", async (t) => {
  const page = await open(t, file, { hash: hashOf(start, end) });
  const titles = [];
  for (let y = 5; y < 250; y += 8) titles.push((await hover(page, 0.5, y)).title);
  const order = titles.filter(
    (title, at) => title !== titles[at - 1] && title !== "No recorded call",
  );
  const late = order.slice(order.lastIndexOf("steps"));
  assert.deepEqual(
    [order.slice(0, 2), late.slice(0, 3)],
    [
      ["steps", "MPI_Recv"],
      ["steps", `work${MARKUP}`, "work"],
    ],
  );
});

test("a message is an arrow from its send to the end of its receive", async (t) => {
  const [from, to] = [sent - (end - sent), end + (end - sent)];
  const page = await open(t, file, flat(from, to));
  const { title, Size, Tag, Received } = await hover(page, 0.5, (RANK_0 + RANK_1) / 2);
  assert.deepEqual([title, Size, Tag], ["Message from rank 1 to rank 0", "4.10 kB", "9"]);
  assertShows(Received.replace(" later", ""), end - sent);
  await page.getByLabel("Messages", { exact: true }).uncheck();
  assert.doesNotMatch((await hover(page, 0.5, (RANK_0 + RANK_1) / 2)).title, /Message/);
});

test("markers and counters are where they were set", async (t) => {
  const [{ time_s }] = table(run, "markers");
  const page = await open(t, file, flat(time_s - 0.002, time_s + 0.002));
  const { title, Text } = await hover(page, 0.5, 2);
  assert.deepEqual([title, Text], [`half${MARKUP}`, `way${MARKUP}`]);
  const residual = await hover(page, 0.25, 110);
  assert(residual.title.startsWith(`residual${MARKUP}`) && residual["Rank 0"] === "4.5 m");

  const leak = table(heapRun, "counters").find((row) => row.rank === 1 && row.value > 3e6);
  const later = await open(t, heapFile, flat(leak.time_s - 1e-6, leak.time_s + 1e-6));
  assertShows((await hover(later, 0.55, 110))["Rank 1"], leak.value);
});

test("keys, the wheel and dragging move the view, and its URL brings it back", async (t) => {
  const page = await open(t, file, flat(start, end));
  const [x, y] = await pointAt(page, 0.5, RANK_0);
  await page.mouse.click(x, y);
  let times = await inUrl(page, "times");
  /** What an action does to the view's width, and to its middle in widths. */
  const effect = async (action) => {
    const [from, to] = range(times);
    await action();
    const [newFrom, newTo] = range((times = await inUrl(page, "times", times)));
    const change = [
      (newTo - newFrom) / (to - from),
      (newFrom + newTo - from - to) / 2 / (to - from),
    ];
    return change.map((share) => Math.round(100 * share) / 100 + 0);
  };
  assert.deepEqual(await effect(() => page.keyboard.press("+")), [0.5, 0]);
  assert.deepEqual(await effect(() => page.keyboard.press("ArrowRight")), [1, 0.15]);
  assert.deepEqual(await effect(() => page.mouse.wheel(0, 200)), [2, 0]);
  const [left] = await pointAt(page, 0.25, RANK_0);
  const drag = async () => {
    await page.mouse.down();
    await page.mouse.move(left, y);
    await page.mouse.up();
  };
  assert.deepEqual(await effect(drag), [1, 0.25]);

  const again = await open(t, file, { hash: new URL(page.url()).hash });
  assert.deepEqual(await hover(again, 0.02, RANK_0), await hover(page, 0.02, RANK_0));
});

test("a search steps through the calls, and fades the rest", async (t) => {
  const page = await open(t, file, flat(start, end));
  const before = await colourAt(page, 0.9, RANK_1 + 12);
  const box = page.getByLabel("Find in the timeline");
  await box.fill("mpi_send");
  assert.equal(await page.locator(".found").textContent(), "1 matching name");
  assert((await colourAt(page, 0.9, RANK_1 + 12))[0] > before[0] + 50);
  for (const [key, index] of [
    ["Enter", 2],
    ["Enter", 3],
    ["Shift+Enter", 2],
  ]) {
    await box.press(key);
    const [, at] = /^MPI_Send on rank 1 at (.*) s, for/.exec(
      await page.locator(".found").textContent(),
    );
    assertShows(at.replace(/\s/g, ""), of(1, "enter", "MPI_Send")[index].time_s);
    assert.equal((await hover(page, 0.5, RANK_1 + 12)).title, "MPI_Send");
  }
});

test("the statistics of the whole run are the profile's, and a range cuts its calls", async (t) => {
  const page = await open(t, file, { hash: "#mode=flat" });
  await page.locator("canvas.lanes").press("s");
  const rows = await shownRows(page, "selection");
  for (const { region, exclusive_s, inclusive_s, calls } of table(run, "region-totals").slice(
    0,
    3,
  )) {
    const row = rows.find((row) => row.Name === region);
    [exclusive_s, inclusive_s, calls].forEach((value, at) =>
      assertShows([row.Own, row["With callees"], row.Count][at], value),
    );
  }
  for (const name of ["selection", "selection-samples", "selection-waits"]) {
    const shares = (await shownRows(page, name)).map((row) => parseFloat(row.Share) || 0);
    assert(shares.reduce((a, b) => a + b) < 101, `${name}: ${shares}`);
  }
  await page.getByText("Folded polls (MPI_Iprobe) are packed at the start of their run").waitFor();

  const near = await open(t, file, flat(start, end));
  await near.mouse.move(...(await pointAt(near, 0.25, -10)));
  await near.mouse.down();
  await near.mouse.move(...(await pointAt(near, 0.75, -10)));
  await near.mouse.up();
  const [from, to] = range(await inUrl(near, "select"));
  assert(Math.abs((to - from) / 1e9 / (end - start) - 0.5) < 0.01);
  const receive = (await shownRows(near, "selection")).find((row) => row.Name === "MPI_Recv");
  assertShows(receive.Own, (to - from) / 1e9);
  assert.deepEqual([receive.Count, receive.Share], ["1", "50.0%"]);
});

test("a finding leads to the wait that it causes, and to its line", async (t) => {
  const page = await open(t, file);
  const [finding, item] = [table(run, "findings")[0], page.locator(".findings li").first()];
  assert.deepEqual([finding.rank, finding.function], [1, "work"]);
  await item.getByRole("link", { name: "Show in the timeline" }).click();
  assert.equal(await inUrl(page, "lane"), "1");
  assert((await page.locator("#timeline").boundingBox()).y < 100);
  assert.equal(
    (await shownRows(page, "selection-waits")).find((row) => row.Name === "late-sender").Share,
    "50.0%",
  );

  await item.getByRole("link", { name: `planted.c:${finding.line}` }).click();
  assert.match(await page.locator("dialog [aria-current]").textContent(), /\/\* hot/);
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "hidden" });
});

test("a finding about a call leads to its own rank, though another stays there longer", async (t) => {
  const [, packed] = [...readFileSync(file, "utf8").matchAll(/application\/gzip">([^<]*)</g)][1];
  const timeline = JSON.parse(gunzipSync(Buffer.from(packed, "base64")));
  const { name } = timeline.names.find(
    (one) =>
      /^(MPI_(Init|Finalize|Iprobe|Comm_rank)|steps)$/.test(one.name) && one.longest?.[0] === 0,
  ) ?? { name: "steps" };
  const href = await (
    await open(t, file)
  ).evaluate(
    async ([timeline, finding]) =>
      (await import("purlin/timeline/links.js")).findingLink({ timeline }, finding).hash,
    [timeline, { ...table(run, "findings")[0], kind: "polling", line: null, function: name }],
  );
  const place = new URLSearchParams(href.slice(1));
  assert.equal(place.get("lane"), "1");
  assert.notDeepEqual(range(place.get("select")), [timeline.start, timeline.end]);
});

test("a URL that makes no sense shows the whole run", async (t) => {
  const hash = "#times=9_x&top=99999&lane=7&select=5_1&mode=__proto__&file=constructor&line=1";
  const [page, plain] = [await open(t, file, { hash }), await open(t, file)];
  assert.deepEqual(await hover(page, 0.5, 5), await hover(plain, 0.5, 5));
});
