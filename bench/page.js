#!/usr/bin/env node
// Measures the web page and `purlin view` on made-up runs, and compares them with the targets.
// Exits 1 if one is missed. docs/performance.md describes the method.

import { readFileSync, rmSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const options = {
  purlin: {
    type: "string",
    default: new URL("../target/release/purlin", import.meta.url).pathname,
  },
  events: { type: "string", default: "100000000" },
  ranks: { type: "string", default: "16,1024" },
};
const { values } = parseArgs({ options });
Object.assign(process.env, { PURLIN_BINARY: resolve(values.purlin), JOB_LIMIT_S: "900" });
const { launch } = await import("../tests/browser/support/chromium.js");
const { generate, report, serve } = await import("../tests/browser/support/runs.js");

/** @import { Browser, Page } from "playwright-core" */

const PIXELS = 1060;
const PANNING_MS = 2000;

/**
 * @param {string} what
 * @param {number} figure
 * @param {string} unit
 * @param {{ most?: number, least?: number }} target
 */
function tell(what, figure, unit, { most = Infinity, least = -Infinity } = {}) {
  const [isMet, limit] = [figure <= most && figure >= least, [most, least].find(Number.isFinite)];
  const verdict =
    limit === undefined ? "" : `${String(limit).padStart(5)}  ${isMet ? "met" : "MISSED"}`;
  console.log(`${what.padEnd(52)} ${figure.toFixed(1).padStart(8)} ${unit.padEnd(4)} ${verdict}`);
  if (!isMet) process.exitCode = 1;
}

/**
 * @template Result
 * @param {() => Result | Promise<Result>} work
 * @returns {Promise<[number, Result]>} with its milliseconds
 */
async function timed(work) {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

/**
 * Waits until the timeline is drawn.
 * @param {Browser} browser
 * @param {string} url
 * @returns {Promise<[number, Page]>} with the milliseconds from asking for it
 */
async function open(browser, url) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  page.on("pageerror", (error) => {
    throw error;
  });
  await page.goto(url);
  const isDrawn = () =>
    document.querySelector("canvas.lanes[aria-busy=false]") && performance.now();
  return [await (await page.waitForFunction(isDrawn)).jsonValue(), page];
}

/**
 * The frames in a second while the view moves in each, this many steps in from the whole run.
 * @param {Page} page
 * @param {number} steps
 * @returns {Promise<number>}
 */
function panning(page, steps) {
  return page.locator("canvas.lanes").evaluate(
    async (canvas, [steps, length]) => {
      const frame = () => new Promise(requestAnimationFrame);
      canvas.scrollIntoView({ block: "center" });
      for (const key of `0${"+".repeat(steps)}`)
        canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
      await frame();
      let frames = 0;
      const start = performance.now();
      for (; performance.now() - start < length; frames++) {
        canvas.dispatchEvent(new WheelEvent("wheel", { deltaX: frames % 80 < 40 ? 10 : -10 }));
        await frame();
      }
      return (1000 * frames) / (performance.now() - start);
    },
    [steps, PANNING_MS],
  );
}

/**
 * @param {Browser} browser
 * @param {string} url
 * @param {string} what
 */
async function measurePanning(browser, url, what) {
  for (const mode of ["heat", "flat"]) {
    const [, page] = await open(browser, `${url}#mode=${mode}`);
    const rates = [];
    for (const steps of [1, 5, 10]) rates.push(await panning(page, steps));
    tell(`${what}, panning, ${mode}`, Math.min(...rates), "fps", { least: 30 });
    await page.close();
  }
}

/**
 * Asks what the page would, at every zoom from the whole run to a microsecond.
 * @param {string} url
 * @param {number} ranks
 * @param {string} what
 */
async function measureAnswers(url, ranks, what) {
  const length = (Number(values.events) / ranks / 16) * 1e6;
  const slowest = { detail: 0, heat: 0 };
  for (let width = length, turn = 0; width >= 1000; width = Math.floor(width / 2), turn++) {
    const [from, lane] = [
      Math.floor((length - width) * ((turn * 0.618) % 1)),
      (turn * 97) % Math.max(ranks - 42, 1),
    ];
    const times = `times=${from},${from + width}`;
    const queries = {
      detail: `detail?${times}&lanes=${lane},${lane + 42}&resolution=${Math.floor((width / 1.7 / PIXELS) * 1.5)}`,
      heat: `heat?${times}&bins=${Math.ceil((1.7 * PIXELS) / 3)}`,
    };
    for (const [kind, query] of Object.entries(queries)) {
      const [time, response] = await timed(async () => {
        const response = await fetch(url + query);
        await response.arrayBuffer();
        return response;
      });
      if (!response.ok) throw new Error(`${query} gave ${response.status}`);
      slowest[kind] = Math.max(slowest[kind], time);
    }
  }
  for (const [kind, time] of Object.entries(slowest))
    tell(`${what}, slowest ${kind}`, time, "ms", { most: 100 });
}

const browser = await launch();
for (const ranks of values.ranks.split(",").map(Number)) {
  const [run, what] = [generate(ranks, values.events), `${ranks} ranks`];
  const [writing, file] = await timed(() => report(run));
  tell(`${what}, file, written in`, writing / 1000, "s");
  tell(`${what}, file, size`, statSync(file).size / 1e6, "MB", { most: 10 });
  const [opening, page] = await open(browser, pathToFileURL(file).href);
  tell(`${what}, file, drawn in`, opening, "ms", { most: 2000 });
  console.log(`  ${await page.locator(".reach").textContent()}`);
  await page.close();
  await measurePanning(browser, pathToFileURL(file).href, `${what}, file`);

  const [indexing, { server, url }] = await timed(() => serve(run));
  tell(`${what}, view, ready in`, indexing / 1000, "s");
  await fetch(url).then((response) => response.arrayBuffer());
  await measureAnswers(url, ranks, `${what}, view`);
  await measurePanning(browser, url, `${what}, view`);
  const [, peak] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"));
  tell(`${what}, view, peak memory with indexing`, Number(peak) / 1024, "MiB", { most: 500 });
  server.kill();
  rmSync(run, { recursive: true });
}
await browser.close();
