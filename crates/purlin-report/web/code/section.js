// The flame graph, the call tree and the hot lines.

import { treeOf } from "purlin/code/branches.js";
import { callTree } from "purlin/code/calltree.js";
import { flameGraph } from "purlin/code/flame.js";
import { excerpt, hasText, sourceLink } from "purlin/code/source.js";
import { TITLES, paint } from "purlin/core/categories.js";
import { WHERE, figure, named, withBar, words } from "purlin/core/columns.js";
import { rowsOf } from "purlin/core/data.js";
import { append, element, replace } from "purlin/core/dom.js";
import { card, choice, legend, nothing } from "purlin/core/section.js";
import { table } from "purlin/core/table.js";
import { bare, count, duration, percent } from "purlin/core/units.js";

/** @import { Category } from "purlin/core/categories.js" */
/** @import { Row } from "purlin/core/columns.js" */
/** @import { Packed } from "purlin/core/data.js" */

/** @typedef {Record<"sampled" | "recorded" | "functions" | "lines" | "regions", Packed>} Code */
/** @typedef {{ tree: Packed, note: string, counts: string }} Basis */

const MOST_EXCERPTS = 3;
const CONTEXT = 4;

/** @param {Code} data */
function trees({ sampled, recorded }) {
  /** @type {[Basis, string][]} */
  const all = [
    [{ tree: sampled, note: "CPU time of all threads", counts: "Samples" }, "Samples"],
    [{ tree: recorded, note: "elapsed time of all threads", counts: "Calls" }, "Recorded calls"],
  ];
  const bases = all.filter(([{ tree }]) => treeOf(tree).weight > 0);
  const holder = element("div", { class: "stack" });
  /** @param {Basis} basis */
  const show = ({ tree, note, counts }) => {
    const root = treeOf(tree);
    /** @type {Set<Category>} */
    const used = new Set(rowsOf(tree).map((row) => /** @type {Row} */ (row).category));
    const key = used.size > 1 && legend([...used].map((one) => [TITLES[one], paint(one)]));
    const omitted = tree.omitted > 0 && `without its ${count(tree.omitted)} lightest branches`;
    replace(
      holder,
      card("Flame graph", note, flameGraph(root, counts), key),
      card("Call tree", omitted, callTree(root, counts)),
    );
  };
  if (bases.length === 0) return null;
  show(bases[0][0]);
  return [
    bases.length > 1 &&
      element("div", { class: "tools" }, choice("Basis", bases, bases[0][0], show)),
    holder,
  ];
}

/**
 * The hottest lines in their context; one that lies in another's is not repeated.
 * @param {Row[]} rows
 */
function excerpts(rows) {
  /** @type {Row[]} */
  const shown = [];
  for (const row of rows
    .slice(0, 20)
    .filter((row) => hasText(row.file, row.line) && row.share >= 0.01)) {
    const isShown = shown.some(
      ({ file, line }) => file === row.file && Math.abs(line - row.line) <= CONTEXT,
    );
    if (!isShown && shown.length < MOST_EXCERPTS) shown.push(row);
  }
  return shown.map(({ file, line, function: name }) => {
    const title = element(
      "p",
      { class: "note" },
      sourceLink(file, line),
      " in ",
      element("code", {}, bare(name)),
    );
    return element("div", {}, title, excerpt(file, line, CONTEXT));
  });
}

/**
 * @param {Code} data
 * @param {boolean} hasSource
 */
function hotspots({ functions, lines }, hasSource) {
  /** @type {Row[][]} */
  const [byFunction, byLine] = [rowsOf(functions), rowsOf(lines)];
  if (byFunction.length === 0) return null;
  /** @param {Row[]} rows */
  const common = (rows) => [
    named("Function", "function"),
    WHERE,
    withBar(figure("Time", "time_s", duration, "CPU time of all threads, without callees"), rows),
    figure("Share", "share", percent, "of the job's computing"),
    figure("Samples", "samples", count),
  ];
  const ranks = [
    figure("Least", "rank_min_s", duration, "the time of the rank with the least"),
    figure("Most", "rank_max_s", duration, "the time of the rank with the most"),
    figure("On rank", "max_rank", count, "the rank with the most"),
  ];
  const shown = excerpts(byLine);
  const why = hasSource
    ? "their text needs -g, and the source files where they were built"
    : "without their text: --no-source";
  const columns = [
    ...common(byFunction),
    figure("With callees", "inclusive_s", duration),
    ...ranks,
  ];
  const withLines = byLine.filter((row) => row.line !== null);
  return [
    card("Hot functions", null, table("hotspot-functions", columns, byFunction, functions)),
    card(
      "Hot lines",
      shown.length === 0 && why,
      shown,
      withLines.length > 0 &&
        table("hotspot-lines", common(byLine), byLine, { ...lines, shown: 5 }),
    ),
  ];
}

/** @param {Packed} regions */
function regionsCard(regions) {
  /** @type {Row[]} */
  const rows = rowsOf(regions);
  const columns = [
    named("Region", "region"),
    words("Group", "group"),
    WHERE,
    withBar(figure("Own", "exclusive_s", duration, "of all threads, without callees"), rows),
    figure("With callees", "inclusive_s", duration),
    figure("Calls", "calls", count),
    figure("Threads", "threads", count),
  ];
  const hasOwn = rows.some((row) => row.paradigm !== "mpi");
  return hasOwn && card("Regions", null, table("region-totals", columns, rows, regions));
}

/** @type {import("purlin/core/section.js").Section} */
export const code = {
  id: "code",
  title: "Code",
  question: "Which functions and lines are hot",
  fill(body, page) {
    const data = /** @type {Code} */ (page.code);
    const why = "There are no CPU samples: the program computed for only a moment, or ran with";
    append(
      body,
      data.sampled.rows.length === 0 && nothing(why, "--no-sample"),
      trees(data),
      hotspots(data, page.sources !== null),
      regionsCard(data.regions),
    );
  },
};
