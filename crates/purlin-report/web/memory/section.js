// Allocations and files.

import { WHERE, WHO, figure, named, withBar } from "purlin/core/columns.js";
import { rowsOf } from "purlin/core/data.js";
import { append } from "purlin/core/dom.js";
import { card, nothing } from "purlin/core/section.js";
import { table } from "purlin/core/table.js";
import { bytes, count, duration } from "purlin/core/units.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Packed } from "purlin/core/data.js" */

/**
 * @param {Packed} heap
 * @param {Packed} totals
 */
function heapCards(heap, totals) {
  /** @type {Row[][]} */
  const [stacks, processes] = [rowsOf(heap), rowsOf(totals)];
  if (processes.length === 0)
    return nothing("Allocations are recorded by", "purlin run --heap -- COMMAND");
  /** @param {Row[]} rows */
  const figures = (rows) => [
    figure("Allocations", "allocations", count),
    withBar(figure("Allocated", "bytes", bytes, "as requested, over the whole run"), rows),
    withBar(
      figure("At the peak", "peak_bytes", bytes, "when the process's heap was largest"),
      rows,
    ),
    figure(
      "Not freed",
      "leaked_bytes",
      bytes,
      "by the end, or by now if the process did not finish",
    ),
  ];
  const caller = {
    ...named("Called from", "stack"),
    value: (/** @type {Row} */ row) => row.stack?.split(";").at(-2),
  };
  const columns = [named("Function", "function"), WHERE, caller, WHO, ...figures(stacks)];
  return [
    card(
      "Heap of each process",
      null,
      table("heap-totals", [WHO, ...figures(processes)], processes, { ...totals, shown: 4 }),
    ),
    card("Allocations", "by process and stack", table("heap", columns, stacks, heap)),
  ];
}

/** @param {Packed} files */
function filesCard(files) {
  /** @type {Row[]} */
  const rows = rowsOf(files);
  if (rows.length === 0) return nothing("File I/O is recorded by", "purlin run --io -- COMMAND");
  const columns = [
    named("File", "path"),
    WHO,
    withBar(figure("Time", "time_s", duration), rows),
    figure("Reads", "reads", count),
    figure("Read", "bytes_read", bytes),
    figure("Writes", "writes", count),
    figure("Written", "bytes_written", bytes),
    figure("Failures", "failures", count),
  ];
  return card("Files", "by process", table("io", columns, rows, files));
}

/** @type {import("purlin/core/section.js").Section} */
export const memory = {
  id: "memory",
  title: "Heap and I/O",
  question: "Who allocates, and which files take time",
  fill(body, page) {
    const { heap, totals, files } = /** @type {Record<string, Packed>} */ (page.memory);
    append(body, heapCards(heap, totals), filesCard(files));
  },
};
