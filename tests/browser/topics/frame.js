// What all sections share: the frame, the themes, the tables, and the width.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "../support/browser.js";
import { shownRows } from "../support/figures.js";
import { file, program } from "../support/planted.js";
import { measure, report } from "../support/runs.js";

test("the sections come in the order of a user's questions, and fit 1280 pixels", async (t) => {
  const page = await open(t, file);
  assert((await page.title()).startsWith(program));
  const titles = ["Overview", "Timeline", "MPI", "Code", "Roofline", "Heap and I/O"];
  assert.deepEqual(await page.locator("h2").allTextContents(), titles);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 1280);
});

test("the keyboard reaches a section, and the URL returns there", async (t) => {
  const viewport = { width: 1280, height: 300 };
  const page = await open(t, file, { viewport });
  for (let step = 0; step < 3; step++) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  assert.equal(await page.evaluate(() => document.activeElement.id), "mpi");
  const again = await open(t, file, { hash: new URL(page.url()).hash, viewport });
  const { y } = await again.locator("#mpi").boundingBox();
  assert(Math.abs(y - 48) < 2, `the section is at ${y}`);
});

test("the theme follows the system until it is changed", async (t) => {
  const page = await open(t, file, { colorScheme: "dark" });
  const brightness = () =>
    page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)[0]));
  assert((await brightness()) < 50);
  await page.getByRole("button", { name: "light and dark" }).click();
  assert((await brightness()) > 200);
});

test("a table sorts both ways and filters", async (t) => {
  const page = await open(t, file);
  const sites = page.locator('[data-table="mpi-site-totals"]');
  const calls = async () => (await shownRows(page, "mpi-site-totals")).map((row) => row.Call);
  const sorted = (await calls()).toSorted();
  for (const expected of [sorted, sorted.toReversed()]) {
    await sites.getByRole("button", { name: "Call", exact: true }).click();
    assert.deepEqual(await calls(), expected);
  }
  await sites.getByRole("searchbox").fill("recv");
  assert.deepEqual(await calls(), ["MPI_Recv"]);
});

test("a section without data names the option that records it", async (t) => {
  const page = await open(t, report(measure(["run", "--no-sample"], ["true"])));
  const hints = {
    timeline: /--trace/,
    mpi: /mpirun/,
    code: /--no-sample/,
    roofline: /purlin roofline/,
    memory: /--heap.*--io/,
  };
  for (const [section, hint] of Object.entries(hints)) {
    assert.match(await page.locator(`#${section}`).textContent(), hint);
  }
});
