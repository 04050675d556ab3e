// Users' text stays text, and the page has no more of their files than it should.

import assert from "node:assert/strict";
import {
  appendFileSync,
  copyFileSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { open } from "../support/browser.js";
import { MARKUP, SOURCE, file, run } from "../support/planted.js";
import { ROOT, compile, measure, mpirun, report, scratch } from "../support/runs.js";

/** All the data that a page carries, as text. */
function carried(file) {
  const parts = [...readFileSync(file, "utf8").matchAll(/application\/gzip">([^<]*)</g)];
  assert.equal(parts.length, 2);
  return parts.map(([, packed]) => gunzipSync(Buffer.from(packed, "base64"))).join();
}

test("names, paths, commands and source text that look like markup are shown as they are", async (t) => {
  const page = await open(t, file);
  const text = await page.locator("body").textContent();
  for (const own of [
    `work${MARKUP}`,
    "<img src=x onerror=alert(3)>",
    "<script>alert(2)</script>",
  ]) {
    assert(text.includes(own), own);
  }
  assert((await page.title()).includes(MARKUP));
  assert.equal(await page.locator("img, body script").count(), 0);
  assert.doesNotMatch(readFileSync(file, "utf8"), /onerror/);
});

test("--no-source leaves the text out of the file", async (t) => {
  const bare = report(run, "--no-source");
  assert(carried(file).includes("/* hot") && !carried(bare).includes("/* hot"));
  const page = await open(t, bare);
  assert.match(await page.locator("#code").textContent(), /--no-source.*planted\.c:\d+/);
  assert.equal(await page.getByRole("link", { name: "planted.c" }).count(), 0);
});

test("a source that has changed is doubted, and a link to another kind of file is not followed", async (t) => {
  const [source, secret] = [join(scratch, "<b>copy.c"), join(scratch, "id_key")];
  copyFileSync(join(ROOT, SOURCE), source);
  const own = measure(["run"], mpirun(2, compile(source), 3));
  appendFileSync(source, "\n");
  const page = await open(t, report(own));
  assert.match(
    await page.locator("#code").textContent(),
    /<b>copy\.c:\d+ in work.*changed since the run began/,
  );

  writeFileSync(secret, "secret\n".repeat(100));
  rmSync(source);
  symlinkSync(secret, source);
  assert.doesNotMatch(carried(report(own)), /secret/);
});
