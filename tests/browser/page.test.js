// What all sections share: the frame, the themes, and the width.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./support/browser.js";
import { compile, measure, mpirun, report } from "./support/runs.js";

const program = compile("examples/late_sender.c");
const file = report(measure(["run", "--trace"], mpirun(2, program)));

test("the sections come in the order of a user's questions, and fit 1280 pixels", async (t) => {
  const page = await open(t, file);
  assert.equal(await page.title(), `${program} · Purlin`);
  const titles = ["Overview", "Timeline", "MPI", "Code", "Roofline", "Heap and I/O"];
  assert.deepEqual(await page.locator("h2").allTextContents(), titles);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 1280);
});

test("the keyboard reaches a section, and the URL returns there", async (t) => {
  const page = await open(t, file, { viewport: { width: 1280, height: 300 } });
  for (let step = 0; step < 3; step++) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  assert.equal(await page.evaluate(() => document.activeElement.id), "mpi");
  const { hash } = new URL(page.url());
  const again = await open(t, file, { hash, viewport: { width: 1280, height: 300 } });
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
