// Whom `purlin view` answers, and with what.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { open } from "../support/browser.js";
import { run } from "../support/planted.js";
import { PURLIN, execute, measure, serve } from "../support/runs.js";

/** The path goes out as it is written. */
async function ask(url, path, options = {}) {
  const { hostname, port } = new URL(url);
  const [response] = await once(request({ hostname, port, path, ...options }).end(), "response");
  return { status: response.statusCode, body: await text(response) };
}

test("it listens on loopback, and wants its token and its own name", async (t) => {
  const files = readdirSync(run);
  const { server, url } = await serve(run);
  t.after(() => server.kill());
  const { port, pathname } = new URL(url);
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  const hex = Number(port).toString(16).toUpperCase().padStart(4, "0");
  const listening = readFileSync("/proc/net/tcp", "utf8").match(
    new RegExp(`\\w+(?=:${hex} \\S+ 0A )`, "g"),
  );
  assert.deepEqual(listening, ["0100007F"]);

  const status = async (...words) => (await ask(url, ...words)).status;
  const almost = pathname.replace(/.\/$/, (end) => (end[0] === "0" ? "1/" : "0/"));
  for (const path of ["/", "/detail", almost, pathname.slice(0, 20), `/x${pathname}`]) {
    assert.equal(await status(path), 403, path);
  }
  const hosts = {
    "localhost:1234": 200,
    "[::1]:80": 200,
    "example.org": 403,
    "localhost.example.org": 403,
    "localhost:80@example.org": 403,
  };
  for (const [host, expected] of Object.entries(hosts)) {
    assert.equal(await status(pathname, { headers: { host } }), expected, host);
  }
  assert.equal(await status(pathname, { method: "POST" }), 405);
  for (const path of ["purlin-run", "processes/", "../../../etc/passwd", "%2e%2e/", "/"]) {
    assert.equal(await status(pathname + path), 404, path);
  }
  assert.deepEqual(readdirSync(run), files);

  const second = await serve(run);
  second.server.kill();
  assert.notEqual(new URL(second.url).pathname, pathname);
  const { stderr } = execute([PURLIN, "view", run, "--port", port], { status: 1 });
  assert.match(
    stderr,
    new RegExp(`^purlin: .*cannot listen on port ${port}: Address already in use.*\n$`),
  );
});

test("a wrong question gets a reason, and an extreme one an answer", async (t) => {
  const { server, url } = await serve(run);
  t.after(() => server.kill());
  const [{ pathname }, most] = [new URL(url), 2n ** 64n - 1n];
  const wrong = [
    "detail",
    "detail?times=5,1&lanes=0,1&resolution=1",
    "heat?times=0,-1&bins=1",
    "next?names=x&start=0&lane=0",
  ];
  for (const query of wrong) {
    const { status, body } = await ask(url, pathname + query);
    assert(status === 400 && /is missing or wrong/.test(body), query);
  }
  const extreme = [
    `detail?times=0,${most}&lanes=0,${most}&resolution=${most}`,
    `detail?times=${most},${most}&lanes=${most},${most}&resolution=0`,
    `heat?times=0,${most}&bins=${most}`,
    "heat?times=7,7&bins=0",
    `statistics?times=0,${most}&lanes=0,${most}`,
    `next?names=4000000000&start=${most}&lane=${most}`,
    `previous?names=4000000000&start=${most}&lane=0`,
  ];
  for (const query of extreme) assert.equal((await ask(url, pathname + query)).status, 200, query);
});

test("a run without a trace is served too", async (t) => {
  const { server, url } = await serve(measure(["run"], ["true"]));
  t.after(() => server.kill());
  assert.match(await (await open(t, url)).locator("#timeline").textContent(), /--trace/);
});
