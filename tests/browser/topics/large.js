// A run with more ranks and events than a file has room for.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "../support/browser.js";
import { assertShows, shownRows } from "../support/figures.js";
import { generate, report, serve, table } from "../support/runs.js";
import { TOP, hashOf, hover, inUrl, pointAt, tooltip } from "../support/timeline.js";

// Steps take 1 ms from 1 ms on. Rank 30 works for 900 µs of each, and the others for 400 to 870.
const [RANKS, SLOWEST, ROW] = [90, 30, 6];
const run = generate(RANKS, 760_000);

test("its file folds the ranks into a heat map, and says how far its detail goes", async (t) => {
  const page = await open(t, report(run));
  assert.match(
    await page.locator(".reach").textContent(),
    /has calls of 64 of 90 threads.*purlin view/,
  );
  const y = ROW * SLOWEST + 3;
  assert.equal((await hover(page, 0.5, y)).title, `Rank ${SLOWEST}`);
  // A pixel is a part of a step, so one alone says nothing.
  const brightness = (y) =>
    page.locator("canvas.lanes").evaluate((canvas, top) => {
      const copy = new OffscreenCanvas(400, 1).getContext("2d");
      copy.drawImage(canvas, -300, -top);
      return copy.getImageData(0, 0, 400, 1).data.reduce((a, b) => a + b) / 400;
    }, TOP + y);
  const others = await Promise.all([1, 2, 3, 4].map((rank) => brightness(ROW * rank + 3)));
  const [busy, waiting] = [await brightness(y), Math.min(...others)];
  assert(busy > waiting + 50, `${busy} ${waiting}`);

  await page.mouse.dblclick(...(await pointAt(page, 0.5, y)));
  assert.equal(await inUrl(page, "lane"), String(SLOWEST));
  assert.equal((await hover(page, 0.5, 2 * 16 + 6)).On, `Rank ${SLOWEST}, node0`);
  await page.locator("canvas.lanes").press("s");
  await page.getByText("Only the 64 threads that this file has detail of").waitFor();

  await page.getByRole("button", { name: "Heat map" }).click();
  await page.mouse.dblclick(...(await pointAt(page, 0.5, ROW * 70 + 3)));
  assert.equal((await tooltip(page)).title, null);
  assert.match((await hover(page, 0.4, 2 * 16 + 6)).Empty, /only the heat map/);

  // Some of the 64 bars stand for two ranks.
  const heights = (part) =>
    page
      .locator(".spark")
      .first()
      .locator(part)
      .evaluateAll((all) => all.map((bar) => bar.height.baseVal.value));
  const [site, least] = [table(run, "mpi-site-totals")[0], Math.min(...(await heights(".least")))];
  assert(Math.abs(least - site.rank_min_s / site.rank_max_s) < 1e-4, String(least));
});

test("purlin view has every rank's single events, and exact sums", async (t) => {
  const { server, url } = await serve(run);
  t.after(() => server.kill());
  const last = await open(t, url, { hash: hashOf(0.3, 0.301, "&mode=flat&top=70") });
  assert.equal((await hover(last, 0.2, 6)).title, "relax");
  const { title, Waits } = await hover(last, 0.89, 6);
  assert(title === "MPI_Allreduce" && /\(collective\)/.test(Waits), `${title} ${Waits}`);

  const page = await open(t, url, { hash: `#mode=flat&top=${SLOWEST}` });
  assert.match((await hover(page, 0.5, 6)).title, /relax|too short/);
  await page.locator("canvas.lanes").press("s");
  const rows = await shownRows(page, "selection");
  for (const { region, exclusive_s, calls } of table(run, "region-totals").slice(0, 4)) {
    const row = rows.find((row) => row.Name === region);
    assertShows(row.Own, exclusive_s);
    assertShows(row.Count, calls);
  }
  const messages = table(run, "messages").reduce((sum, row) => sum + row.messages, 0);
  await page.getByText(`${messages.toLocaleString("en-US")} messages arrived`).waitFor();

  await page.getByLabel("Find in the timeline").fill("finalize");
  await page.getByRole("button", { name: "Next match" }).click();
  await page.getByText(/^MPI_Finalize on rank 0 at 0.529/).waitFor();

  const ask = async (query) => (await fetch(url + query)).json();
  const { lanes } = await ask(`detail?times=0,600000000&lanes=0,${RANKS}&resolution=50000000`);
  const sum = (all) => all.reduce((a, b) => a + b, 0);
  const onPath = lanes.map(({ path }) => (sum(path.length) - sum(path.idle)) / 1e9);
  const parts = table(run, "critical-path");
  onPath.forEach((time, rank) => {
    const expected = sum(parts.filter((row) => row.rank === rank).map((row) => row.time_s));
    assert(Math.abs(time - expected) < 1e-8, `rank ${rank}: ${time} on the path, not ${expected}`);
  });
  assert(onPath[SLOWEST] > 0.47);
});
