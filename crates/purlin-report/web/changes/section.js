// What has changed from run A to run B. The rest of the page is about B.

import { named, words } from "purlin/core/columns.js";
import { rowsOf } from "purlin/core/data.js";
import { append, element } from "purlin/core/dom.js";
import { card } from "purlin/core/section.js";
import { table } from "purlin/core/table.js";
import {
  MISSING,
  bytes,
  count,
  counted,
  duration,
  percent,
  position,
  ratio,
} from "purlin/core/units.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Packed } from "purlin/core/data.js" */
/** @import { Column } from "purlin/core/table.js" */
/** @import { Format } from "purlin/core/units.js" */

/**
 * @typedef {object} Changes
 * @property {{ directory: string, command: string, ranks: number | null, workers: number }[]} runs
 * @property {string[]} doubts
 * @property {Packed} totals
 * @property {{ title: string, rows: Packed }[]} lists
 */

const CHANGED = ["changed", "new", "gone"];

/**
 * @param {Row} row
 * @returns {Format}
 */
function formatOf({ metric }) {
  if (/time|span/.test(metric)) return duration;
  if (metric.startsWith("bytes")) return bytes;
  if (/efficiency|scaling/.test(metric)) return percent;
  return metric === "speed_up" ? ratio : count;
}

/**
 * @param {number | null} value
 * @param {Format} format
 */
const signed = (value, format) =>
  value ? (value > 0 ? "+" : "-") + format(Math.abs(value)) : format(value);

/**
 * @param {string} title
 * @param {string} key
 * @param {(row: Row) => import("purlin/core/dom.js").Child} show
 * @returns {Column<Row>}
 */
const shown = (title, key, show) => ({ title, value: (row) => row[key], format: count, show });

/** @param {Row} row */
function relative(row) {
  const text = row.relative_change === null ? MISSING : signed(row.relative_change, percent);
  if (!CHANGED.includes(row.status) || row.scope === "scaling") return text;
  return element("span", { class: row.change > 0 ? "grown" : "shrunk" }, text);
}

/** @type {Column<Row>[]} */
const FIGURES = [
  { title: "Measure", value: (row) => row.metric.replaceAll("_", " ") },
  shown("A", "a", (row) => formatOf(row)(row.a)),
  shown("B", "b", (row) => formatOf(row)(row.b)),
  shown("Change", "change", (row) => signed(row.change, formatOf(row))),
  shown("Relative", "relative_change", relative),
  {
    ...words("Status", "status"),
    show: (row) => (row.over_limit ? `over the limit of ${row.limit_percent}%` : row.status),
  },
];

/** @param {Changes["lists"][number]} list */
function listCard({ title, rows: packed }) {
  /** @type {Row[]} */
  const all = rowsOf(packed);
  const [changed, others] = [true, false].map((wanted) =>
    all.filter((row) => CHANGED.includes(row.status) === wanted),
  );
  /** @type {Column<Row>[]} */
  const columns = [
    ...(all.some((row) => row.call) ? [named("Call", "call")] : []),
    named("Name", "name"),
    { title: "Where", value: (row) => position(row.file, row.line_b ?? row.line_a) || null },
    ...FIGURES,
  ];
  const isComparable = all.some((row) => row.status !== "incomparable");
  const calm = isComparable
    ? "no figure that can be compared has changed by more than its noise"
    : "these cannot be compared";
  const note = changed.length > 0 ? "the largest change first" : calm;
  const options = { omitted: packed.omitted, shown: Math.min(Math.max(changed.length, 3), 10) };
  return card(title, note, table(title, columns, [...changed, ...others], options));
}

/** @type {import("purlin/core/section.js").Section} */
export const changes = {
  id: "changes",
  title: "Changes",
  question: "From run A to run B; the rest of the page is about B",
  fill(body, page) {
    const { runs, doubts, totals, lists } = /** @type {Changes} */ (page.changes);
    const about = runs.map(({ directory, command, ranks, workers }, at) => {
      const size = ranks === null ? counted(workers, "thread") : counted(ranks, "rank");
      return element(
        "p",
        { class: "facts" },
        element("strong", {}, "AB"[at]),
        ` ${directory} · ${command} · ${size}`,
      );
    });
    append(
      body,
      element("div", {}, about),
      doubts.map((doubt) => element("p", { class: "alarm" }, doubt)),
      card("Totals", null, table("totals", FIGURES, rowsOf(totals), { shown: 20 })),
      lists.map(listCard),
    );
  },
};
