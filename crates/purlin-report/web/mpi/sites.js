// The call sites, with their spread over the ranks.

import { WHERE, figure, named, withBar } from "purlin/core/columns.js";
import { rowsOf } from "purlin/core/data.js";
import { shape } from "purlin/core/dom.js";
import { card } from "purlin/core/section.js";
import { table } from "purlin/core/table.js";
import { bytes, count, duration, percent } from "purlin/core/units.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Packed } from "purlin/core/data.js" */
/** @import { Column } from "purlin/core/table.js" */

/** @param {number[][]} times for each few ranks, the least and the most */
function spark(times) {
  const most = Math.max(...times.flat());
  const width = times.length > 16 ? 1 : 0.85;
  const bars = times.flatMap((both, x) =>
    both.map((time, at) =>
      shape("rect", {
        class: ["least", "most"][at],
        x,
        y: 1 - time / most,
        width,
        height: time / most,
      }),
    ),
  );
  const attributes = {
    class: "spark",
    viewBox: `0 0 ${times.length} 1`,
    preserveAspectRatio: "none",
  };
  return most > 0 && shape("svg", { ...attributes, "aria-hidden": "true" }, bars);
}

/**
 * @param {Packed} sites
 * @param {number[][][]} spreads
 */
export function sitesCard(sites, spreads) {
  /** @type {Row[]} */
  const rows = rowsOf(sites).map((row, at) => ({
    .../** @type {Row} */ (row),
    spread: spreads[at],
  }));
  /** @type {Column<Row>[]} */
  const columns = [
    named("Call", "call"),
    named("Called by", "function"),
    WHERE,
    withBar(figure("Time", "time_s", duration, "of all ranks together"), rows),
    figure("Of MPI", "share_of_mpi", percent),
    figure("Calls", "calls", count),
    figure("Sent", "bytes_sent", bytes),
    figure("Least", "rank_min_s", duration, "the time of the rank with the least"),
    {
      title: "By rank",
      value: (row) => row.cov,
      show: (row) => row.spread && spark(row.spread),
      hint: "each rank's time; where ranks share a bar, the least is solid and the most pale; sorts by how uneven they are",
    },
    figure("Most", "rank_max_s", duration, "the time of the rank with the most"),
    figure("On rank", "max_rank", count, "the rank with the most"),
  ];
  return card("Call sites", null, table("mpi-site-totals", columns, rows, sites));
}
