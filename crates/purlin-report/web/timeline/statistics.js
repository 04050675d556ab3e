// The figures of the range that is selected.

import { WHERE, figure, named, withBar } from "purlin/core/columns.js";
import { element, replace } from "purlin/core/dom.js";
import { card } from "purlin/core/section.js";
import { table } from "purlin/core/table.js";
import { bytes, count, counted, duration, percent } from "purlin/core/units.js";
import { MERGED } from "purlin/timeline/carried.js";
import { moment } from "purlin/timeline/margins.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Scene } from "purlin/timeline/scene.js" */
/** @import { Statistics } from "purlin/timeline/types.js" */
/** @import { Range } from "purlin/timeline/view.js" */

const SETTLING_MS = 200;
const MOST_NAMES = 5;
/** Each kind covers the same time in its own way, so each has a table. */
const KINDS = [
  ["region", "selection", "Recorded calls", "Calls"],
  ["wait", "selection-waits", "Waits, which lie within those calls", "Waits"],
  ["sample", "selection-samples", "Samples, which overlap those calls", "Samples"],
];

/** @param {{ name: string }[]} all */
function listed(all) {
  const names = [...new Set(all.map(({ name }) => name))];
  const more = names.length > MOST_NAMES ? ` and ${count(names.length - MOST_NAMES)} more` : "";
  return names.slice(0, MOST_NAMES).join(", ") + more;
}

/**
 * @param {Scene} scene
 * @param {Range} range
 * @param {Statistics} statistics
 */
function figures({ timeline, supply }, { from, to }, statistics) {
  const lanes = supply.isServed ? timeline.lanes.length : supply.carried.lanes.size;
  /** @type {Row[]} */
  const rows = statistics.names.map(({ name, calls, inclusive, exclusive }) => ({
    ...(name === MERGED
      ? { name: "[short calls that this file merges: an estimate]", kind: "region" }
      : timeline.names[name]),
    calls,
    inclusive_s: inclusive / 1e9,
    own_s: Math.max(exclusive, 0) / 1e9,
    share: Math.max(exclusive, 0) / (to - from) / lanes,
  }));
  rows.sort((a, b) => b.own_s - a.own_s);
  const tables = KINDS.flatMap(([kind, id, title, noun]) => {
    const own = rows.filter((row) => row.kind === kind);
    const columns = [
      named("Name", "name"),
      WHERE,
      withBar(figure("Own", "own_s", duration, "of all threads, within the range"), own),
      figure("Share", "share", percent, "of all threads' time in the range"),
      ...(kind === "region" ? [figure("With callees", "inclusive_s", duration)] : []),
      figure("Count", "calls", count, `${noun} that touch the range`),
    ];
    return own.length > 0 ? [element("strong", {}, title), table(id, columns, own)] : [];
  });
  const folded = timeline.names.filter((name) => name.isFolded);
  const muted = timeline.names.filter((name) => name.isMuted);
  const isExact = supply.isServed || supply.carried.resolution === 0;
  const parts = [
    lanes < timeline.lanes.length
      ? `Only the ${count(lanes)} threads that this file has detail of.`
      : `${counted(lanes, "thread")}.`,
    statistics.messages > 0 &&
      `${isExact ? "" : "About "}${counted(statistics.messages, "message")} arrived${statistics.bytes === null ? "" : `, with ${bytes(statistics.bytes)}`}.`,
    !isExact && "A row lacks those of its calls, samples or waits that this file merges.",
    folded.length > 0 &&
      `Folded polls (${listed(folded)}) are packed at the start of their run: a range that cuts a run has too many or too few.`,
    muted.length > 0 &&
      `Of muted functions (${listed(muted)}) only the calls that were timed are here; the time of the others counts for their callers.`,
  ];
  return [element("p", { class: "note" }, parts.filter(Boolean).join(" ")), ...tables];
}

/** @param {Scene} scene */
export function statisticsPanel(scene) {
  const [{ view, supply }, holder] = [scene, element("div", { hidden: true })];
  let [shown, timer] = [view.selection, 0];

  /** @param {Range} range */
  async function show(range) {
    const length = range.to - range.from;
    const zoom = element(
      "button",
      { type: "button", click: () => view.update({ ...range }) },
      "Zoom to it",
    );
    const clear = element(
      "button",
      { type: "button", click: () => view.update({ selection: null }) },
      "Clear",
    );
    const body = element("div", { class: "stack" }, element("p", { class: "note" }, "Adding up…"));
    const note = `${duration(length / 1e9)} from ${moment(range.from, length / 100)}`;
    const panel = card("Selected range", note, body);
    panel.firstElementChild?.append(element("div", { class: "tools apart" }, zoom, clear));
    replace(holder, panel);
    holder.hidden = false;
    try {
      replace(body, figures(scene, range, await supply.statistics(range)));
    } catch (error) {
      replace(body, element("p", { class: "alarm" }, /** @type {Error} */ (error).message));
    }
  }

  view.onChange(() => {
    const { selection } = view;
    if (selection === shown) return;
    shown = selection;
    clearTimeout(timer);
    if (selection) timer = setTimeout(show, SETTLING_MS, selection);
    else holder.hidden = true;
  });
  return holder;
}
