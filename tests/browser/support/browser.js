// Drives Chromium. Any console error, or request beyond the page's own server, fails the test.

import assert from "node:assert/strict";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "./chromium.js";

let browser;
after(async () => (await browser)?.close());

/**
 * Opens a file or a URL for the test `t`, and waits until the page is built.
 * `options` are Playwright's for a page, and `hash`.
 */
export async function open(t, where, { hash = "", ...options } = {}) {
  browser ??= launch();
  const url = new URL(where.startsWith("http:") ? where : pathToFileURL(where));
  const page = await (
    await browser
  ).newPage({ viewport: { width: 1280, height: 900 }, ...options });
  page.setDefaultTimeout(20_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on(
    "console",
    (line) => ["error", "warning"].includes(line.type()) && faults.push(line.text()),
  );
  page.on("request", (request) => {
    const own = url.protocol === "file:" ? url.href : `${url.origin}/`;
    if (![own, "data:"].some((start) => request.url().startsWith(start))) {
      faults.push(`a request for ${request.url()}`);
    }
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url.href + hash);
  await page.waitForSelector("html[data-ready]");
  return page;
}
