// A bar of time for each rank.

import { keepDrawn } from "purlin/core/canvas.js";
import { TITLES, paint } from "purlin/core/categories.js";
import { rowsOf } from "purlin/core/data.js";
import { element } from "purlin/core/dom.js";
import { card, legend, nothing } from "purlin/core/section.js";
import { colour } from "purlin/core/theme.js";
import { hideTip, showTip, withTip } from "purlin/core/tooltip.js";
import { count, duration, percent, who } from "purlin/core/units.js";

/** @import { Category } from "purlin/core/categories.js" */
/** @import { Row } from "purlin/core/columns.js" */
/** @import { Packed } from "purlin/core/data.js" */
/** @import { Tip } from "purlin/core/tooltip.js" */

/** @type {Category[]} */
const PARTS = ["compute", "mpi", "waiting", "openmp", "io"];
/** More ranks stand side by side. */
const MOST_ROWS = 16;

/** @param {Row} row */
const nameOf = (row) => who({ rank: row.rank, process: row.process });

/**
 * @param {Row} row
 * @returns {Tip}
 */
function tipOf(row) {
  const facts = PARTS.map((part) => {
    const time = row[`${part}_s`];
    const text =
      time === null
        ? "not known"
        : time > 0
          ? `${duration(time)}, ${percent(time / row.time_s)}`
          : "";
    return /** @type {[string, string]} */ ([TITLES[part], text]);
  });
  return {
    title: nameOf(row) + (row.threads > 1 ? `, the mean of ${row.threads} threads` : ""),
    facts,
  };
}

/**
 * @param {Row[]} rows
 * @param {number} longest
 */
function bars(rows, longest) {
  const items = rows.map((row) => {
    const parts = PARTS.map((part) =>
      element("span", {
        style: `width: ${(100 * row[`${part}_s`]) / longest}%; background: ${paint(part)}`,
      }),
    );
    const label = tipOf(row)
      .facts.filter(([, text]) => text)
      .join("; ");
    const bar = element(
      "span",
      { class: "meter", role: "img", "aria-label": label, tabindex: 0 },
      parts,
    );
    const total = element("output", {}, duration(row.time_s));
    return element(
      "li",
      {},
      nameOf(row),
      withTip(bar, () => tipOf(row)),
      total,
    );
  });
  return element("ul", { class: "bars split" }, items);
}

/**
 * Where ranks share a pixel, the one that computes longest is drawn.
 * @param {Row[]} rows
 * @param {number} longest
 */
function skyline(rows, longest) {
  const canvas = element("canvas", {
    class: "skyline",
    role: "img",
    "aria-label": "Each rank's time",
  });
  /** @type {Row[]} */
  let shown = [];
  keepDrawn(canvas, (pen, width, height) => {
    const step = Math.ceil((2 * rows.length) / width);
    shown = Array.from({ length: Math.ceil(rows.length / step) }, (_, at) =>
      rows.slice(at * step, (at + 1) * step).reduce((a, b) => (b.compute_s > a.compute_s ? b : a)),
    );
    const left = (/** @type {number} */ at) => Math.round((at * width) / shown.length);
    const gap = Number(width > 6 * shown.length);
    shown.forEach((row, at) => {
      let bottom = height;
      for (const part of PARTS) {
        const size = (height * row[`${part}_s`]) / longest;
        pen.fillStyle = colour(part);
        pen.fillRect(left(at), (bottom -= size), left(at + 1) - left(at) - gap, size);
      }
    });
  });
  canvas.addEventListener("pointermove", (event) => {
    const row = shown[Math.floor((event.offsetX / canvas.clientWidth) * shown.length)];
    if (row) showTip(event, tipOf(row));
  });
  canvas.addEventListener("pointerleave", hideTip);
  const ends = [nameOf(rows[0]), `up to ${duration(longest)}`, nameOf(rows[rows.length - 1])];
  return [
    canvas,
    element(
      "p",
      { class: "note ends" },
      ends.map((text) => element("span", {}, text)),
    ),
  ];
}

/**
 * @param {Packed} split
 * @param {{ isTraced: boolean, hasAllWaits: boolean }} trace
 */
export function splitCard(split, { isTraced, hasAllWaits }) {
  /** @type {Row[]} */
  const all = rowsOf(split);
  const ranks = all.filter((row) => row.rank !== null);
  const [rows, title] =
    ranks.length > 0 ? [ranks, "Time of each rank"] : [all, "Time of each process"];
  const longest = rows.reduce((most, row) => Math.max(most, row.time_s), 0);
  if (longest === 0) return card(title, null, nothing("No process ran for long enough."));
  const used = PARTS.filter((part) => rows.some((row) => row[`${part}_s`] > 0));
  const hint = isTraced
    ? "The trace is partial. Outside it, waiting for other ranks counts as MPI."
    : [
        "Waiting for other ranks counts as MPI. ",
        element("code", {}, "--trace"),
        " tells them apart.",
      ];
  return card(
    title,
    ranks.length > 0 && "from MPI_Init to MPI_Finalize",
    rows.length > MOST_ROWS ? skyline(rows, longest) : bars(rows, longest),
    legend(used.map((part) => [TITLES[part], paint(part)])),
    !hasAllWaits && ranks.length > 0 && element("p", { class: "note" }, hint),
    split.omitted > 0 &&
      element("p", { class: "note" }, `${count(split.omitted)} more are in the table time-split.`),
  );
}
