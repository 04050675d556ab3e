// The sums of the waits and of the critical path.

import { WHERE, WHO, figure, named, withBar, words } from "purlin/core/columns.js";
import { rowsOf } from "purlin/core/data.js";
import { card } from "purlin/core/section.js";
import { table } from "purlin/core/table.js";
import { count, duration, percent } from "purlin/core/units.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Packed } from "purlin/core/data.js" */
/** @import { Column } from "purlin/core/table.js" */

const SHOWN = 5;

/**
 * @param {string} title
 * @param {"cause" | "root"} key
 * @param {string} hint
 * @returns {Column<Row>}
 */
function culprit(title, key, hint) {
  /** @param {Row} row */
  const value = ({ [`${key}_rank`]: rank, [`${key}_thread`]: thread }) => {
    if (rank === null) return thread === null ? null : `Thread ${thread}`;
    return `Rank ${rank}${thread ? `, thread ${thread}` : ""}`;
  };
  return { title, value, hint };
}

/** @param {{ waits: Packed, path: Packed }} data */
export function waitCards({ waits, path }) {
  /** @type {Row[][]} */
  const [sums, parts] = [rowsOf(waits), rowsOf(path)];
  const waitColumns = [
    WHO,
    named("Waits in", "call"),
    named("Called by", "function"),
    WHERE,
    words("Kind", "kind"),
    culprit("For", "cause", "whose arrival ended the waits"),
    culprit("First cause", "root", "the start of the chain of waits"),
    withBar(figure("Time", "time_s", duration), sums),
    figure("Calls", "calls", count),
  ];
  const pathColumns = [
    WHO,
    {
      ...named("In", "function"),
      value: (/** @type {Row} */ row) => row.function ?? "[no sample or region]",
    },
    WHERE,
    withBar(figure("Time", "time_s", duration), parts),
    figure("Share", "share", percent),
    figure("Imbalance", "imbalance_s", duration, "beyond the function's mean over all threads"),
  ];
  return [
    sums.length > 0 &&
      card(
        "Waits",
        "who waits for whom",
        table("waits", waitColumns, sums, { ...waits, shown: SHOWN }),
      ),
    parts.length > 0 &&
      card(
        "Critical path",
        "the work that the run's length rests on",
        table("critical-path", pathColumns, parts, { ...path, shown: SHOWN }),
      ),
  ];
}
