// The POP efficiencies, each above its factors.

import { rowsOf } from "purlin/core/data.js";
import { element } from "purlin/core/dom.js";
import { card, nothing } from "purlin/core/section.js";
import { percent } from "purlin/core/units.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Packed } from "purlin/core/data.js" */

/** @typedef {{ job: number, process: number | null, metrics: Packed, gap: string | null }} Efficiency */

/** The POP centre calls an efficiency below this worth a look. */
const POOR = 0.8;

/** @param {string} metric */
function titleOf(metric) {
  const words = metric.replaceAll("-", " ").replace("mpi", "MPI").replace("openmp", "OpenMP");
  return words[0].toUpperCase() + words.slice(1);
}

/** @param {Row[]} metrics */
function meters(metrics) {
  /** @type {Map<string, number>} */
  const depths = new Map();
  const meter = (/** @type {Row} */ { metric, value, parent }) => {
    const depth = (depths.get(parent) ?? -1) + 1;
    depths.set(metric, depth);
    const fill = element("span", {
      class: value < POOR && "poor",
      style: `width: ${100 * value}%`,
    });
    return element(
      "li",
      { "data-metric": metric },
      element("span", { style: `padding-left: ${16 * depth}px` }, titleOf(metric)),
      element("span", { class: "meter" }, fill),
      element("output", {}, percent(value)),
    );
  };
  // With MPI and OpenMP, the first has a second pair of factors.
  const again = element("span", { class: "note again" }, "The same, split between MPI and OpenMP:");
  const rows = metrics.flatMap((row) =>
    row.metric === "mpi-parallel" && row.parent
      ? [element("li", {}, again), meter(metrics[0]), meter(row)]
      : [meter(row)],
  );
  return element("ul", { class: "bars" }, rows);
}

/** @param {Efficiency[]} all */
export function efficiencyCard(all) {
  const parts = all.flatMap(({ job, process, metrics, gap }) => [
    all.length > 1 &&
      element("p", { class: "note" }, process === null ? `Job ${job}` : `Process ${process}`),
    meters(rowsOf(metrics)),
    gap && element("p", { class: "note" }, `Left out: ${gap}`),
  ]);
  const none = nothing("Efficiencies are those of programs with MPI or OpenMP.");
  return card(
    "Efficiency",
    "each is the product of those one step further in",
    all.length > 0 ? parts : none,
  );
}
