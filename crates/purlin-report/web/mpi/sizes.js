// Histograms of how much each call sends.

import { rowsOf } from "purlin/core/data.js";
import { element, replace } from "purlin/core/dom.js";
import { card, choice, nothing } from "purlin/core/section.js";
import { withTip } from "purlin/core/tooltip.js";
import { bytes, count, duration } from "purlin/core/units.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Packed } from "purlin/core/data.js" */

const TITLE = "Message sizes";
const KINDS = { "point-to-point": "Point to point", collective: "Collective" };
const FORMATS = { calls: count, bytes_sent: bytes, time_s: duration };
/** The first class is of sizes that take up to so many bits. */
const LEAST_BITS = 3;
const LEAST_CLASSES = 14;

/** @typedef {keyof typeof FORMATS} Measure */

/** @param {Row} row */
const classOf = (row) => Math.round(Math.log2(row.max_bytes + 1)) - LEAST_BITS;

/** @param {number} index a class, whose least size it gives */
function sizeOf(index) {
  const bits = index + LEAST_BITS - 1;
  return index === 0
    ? "0"
    : `${2 ** (bits % 10)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][Math.floor(bits / 10)]}`;
}

/**
 * @param {string} title
 * @param {Row[]} rows
 * @param {number} classes
 * @param {Measure} measure
 */
function histogram(title, rows, classes, measure) {
  const most = Math.max(...rows.map((row) => row[measure]));
  const every = Math.ceil(classes / 8);
  const slots = Array.from({ length: classes }, (_, index) => {
    const row = rows.find((row) => classOf(row) === index);
    const tick = index % every === 0 && element("small", {}, sizeOf(index));
    if (!row) return element("li", {}, tick);
    const range = `${sizeOf(index)} to under ${sizeOf(index + 1)}`;
    /** @type {[string, string][]} */
    const facts = [
      ["Calls", count(row.calls)],
      ["Sent", bytes(row.bytes_sent)],
      ["Time", duration(row.time_s)],
    ];
    const bar = element("span", { style: `height: ${(100 * row[measure]) / (most || 1)}%` });
    const slot = element(
      "li",
      { tabindex: 0, "aria-label": `${range}: ${facts.join("; ")}` },
      bar,
      tick,
    );
    return withTip(slot, () => ({ title: range, facts }));
  });
  const caption = element(
    "p",
    { class: "note" },
    `${title}; the highest bar is ${FORMATS[measure](most)}`,
  );
  return element("div", {}, caption, element("ul", { class: "histogram" }, slots));
}

/** @param {Packed} sizes */
export function sizesCard(sizes) {
  /** @type {Row[]} */
  const rows = rowsOf(sizes);
  if (rows.length === 0) return card(TITLE, null, nothing("No MPI call has sent anything."));
  const classes = Math.max(LEAST_CLASSES, ...rows.map((row) => classOf(row) + 1));
  const holder = element("div", { class: "stack" });
  /** @param {Measure} measure */
  const show = (measure) => {
    const all = Object.entries(KINDS).map(([kind, title]) => {
      const own = rows.filter((row) => row.kind === kind);
      return own.length > 0 && histogram(title, own, classes, measure);
    });
    replace(holder, all);
  };
  show("calls");
  /** @type {[Measure, string][]} */
  const measures = [
    ["calls", "Calls"],
    ["bytes_sent", "Bytes"],
    ["time_s", "Time"],
  ];
  const tools = element("div", { class: "tools" }, choice("Measure", measures, "calls", show));
  return card(TITLE, "by the bytes that one call sends", tools, holder);
}
