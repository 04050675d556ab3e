// Allocations and files.

import { WHERE, WHO, figure, named, path, withBar } from "purlin/core/columns.js";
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
  const isOwn = (/** @type {Row} */ row) => Number(row.kind === "program");
  stacks.sort(
    (a, b) => isOwn(b) - isOwn(a) || b.bytes - a.bytes || b.leaked_bytes - a.leaked_bytes,
  );
  const columns = [
    named("Function", "function"),
    WHERE,
    { ...named("Through", "via"), hint: "the library function that allocated for it" },
    // Of each stack, the page has only this frame.
    named("Called from", "stack"),
    WHO,
    ...figures(stacks),
  ];
  return [
    card(
      "Heap of each process",
      null,
      table("heap-totals", [WHO, ...figures(processes)], processes, { ...totals, shown: 4 }),
    ),
    card(
      "Allocations",
      "by process and stack, the program's own first",
      table("heap", columns, stacks, heap),
    ),
  ];
}

/** @param {Packed} files */
function filesCard(files) {
  /** @type {Row[]} */
  const rows = rowsOf(files);
  if (rows.length === 0) return nothing("File I/O is recorded by", "purlin run --io -- COMMAND");
  const columns = [
    path("File", "path"),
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
