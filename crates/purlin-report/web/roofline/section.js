// The roofline, and each function's and loop's verdict.

import { WHERE, figure, named, withBar, words } from "purlin/core/columns.js";
import { rowsOf } from "purlin/core/data.js";
import { append, element, replace } from "purlin/core/dom.js";
import { card, choice, nothing } from "purlin/core/section.js";
import { table } from "purlin/core/table.js";
import { MISSING, bytes, duration, percent, quantity, ratio } from "purlin/core/units.js";
import { LEVELS, plot } from "purlin/roofline/plot.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Packed } from "purlin/core/data.js" */
/** @import { Column } from "purlin/core/table.js" */
/** @import { Roof } from "purlin/roofline/plot.js" */

/**
 * @typedef {object} Roofline
 * @property {Packed} rows the program, and then the rest by weight
 * @property {number[]} weights each row's part of the run
 * @property {Roof[]} roofs
 * @property {string} subtitle
 * @property {string | null} missingRoofs
 * @property {boolean} hasModel
 */

/**
 * @param {Roofline} data
 * @param {Row[]} rows
 */
function plotCard({ roofs, subtitle, missingRoofs, hasModel }, rows) {
  let [level, scope] = [hasModel ? "nearest" : "l1", "kernel"];
  const holder = element("div");
  const rowsIn = (/** @type {string} */ scope) =>
    rows.filter((row) => row.flops > 0 && (scope === "kernel" ? row.kernel : row.scope === scope));
  const draw = () => replace(holder, plot(rowsIn(scope), roofs, level));
  /** @type {[string, string][]} */
  const scopes = [
    ["kernel", "Kernels"],
    ["function", "Functions"],
    ["loop", "Loops"],
    ["region", "Regions"],
  ];
  const known = Object.entries(LEVELS).filter(([, { bytes }]) =>
    rows.some((row) => row[bytes] !== null),
  );
  /** @type {[string, string][]} */
  const levels = [
    ["nearest", "Nearest roof"],
    ...known.map(([name, { title }]) => /** @type {[string, string]} */ ([name, title])),
  ];
  const tools = element(
    "div",
    { class: "tools" },
    "Dots for",
    choice(
      "Dots for",
      scopes.filter(([scope]) => rowsIn(scope).length > 0),
      scope,
      (chosen) => {
        scope = chosen;
        draw();
      },
    ),
    hasModel && [
      "Bytes at",
      choice("Bytes at", levels, level, (chosen) => {
        level = chosen;
        draw();
      }),
    ],
  );
  draw();
  const title = rows[0].verdict ? `The program is ${rows[0].verdict}` : "Roofs and code";
  return card(
    title,
    subtitle,
    tools,
    holder,
    missingRoofs && element("p", { class: "note" }, missingRoofs),
  );
}

/**
 * @param {Roofline} data
 * @param {Row[]} rows
 */
function verdictsCard(data, rows) {
  const titleOf = (/** @type {string} */ name) =>
    data.roofs.find((roof) => roof.name === name)?.title ?? name;
  /** @type {Column<Row>[]} */
  const columns = [
    { ...named("Code", "name"), value: (row) => row.function ?? row.name },
    words("Kind", "scope"),
    WHERE,
    withBar(figure("Time", "time_s", duration, "without the simulation"), rows),
    figure("FLOPs", "flops", quantity),
    figure("GFLOP/s", "gflops", ratio),
    figure("DRAM", "dram_bytes", bytes, "the bytes to and from memory, by the cache model"),
    {
      ...words("Verdict", "verdict"),
      show: (row) => (row.verdict ?? MISSING) + (row.partial ? "*" : ""),
    },
    figure("Reaches", "roof_share", percent, "of the roof that binds it"),
    { title: "Of the roof", value: (row) => row.roof && titleOf(row.roof) },
  ];
  const note = rows.some((row) => row.partial) && "* marks counts that are partial";
  return card("Verdicts", note, table("roofline", columns, rows, data.rows));
}

/** @type {import("purlin/core/section.js").Section} */
export const roofline = {
  id: "roofline",
  title: "Roofline",
  question: "Whether memory or arithmetic limits the hot code",
  fill(body, page) {
    const data = /** @type {Roofline | null} */ (page.roofline);
    if (!data)
      return body.append(nothing("FLOPs and bytes are counted by", "purlin roofline -- COMMAND"));
    /** @type {Row[]} */
    const rows = rowsOf(data.rows);
    rows.forEach((row, at) => (row.weight = data.weights[at]));
    const none = nothing("The program did no floating-point arithmetic, so there is no plot.");
    append(body, rows[0].flops > 0 ? plotCard(data, rows) : none, verdictsCard(data, rows));
  },
};
