// The figures of the range that is selected.

import { WHERE, figure, named, withBar, words } from "purlin/core/columns.js";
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
const KINDS = { region: "recorded", sample: "sampled", wait: "wait, within a call" };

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
      ? { name: "[short calls that this file merges]", kind: "estimated" }
      : { ...timeline.names[name], kind: KINDS[timeline.names[name].kind] }),
    calls,
    inclusive_s: inclusive / 1e9,
    own_s: Math.max(exclusive, 0) / 1e9,
    share: Math.max(exclusive, 0) / (to - from) / lanes,
  }));
  rows.sort((a, b) => b.own_s - a.own_s);
  const columns = [
    named("Name", "name"),
    words("Kind", "kind"),
    WHERE,
    withBar(figure("Own", "own_s", duration, "of all threads, within the range"), rows),
    figure("Share", "share", percent, "of all threads' time in the range"),
    figure("With callees", "inclusive_s", duration),
    figure("Count", "calls", count, "the calls, samples or waits that touch the range"),
  ];
  const isExact = supply.isServed || supply.carried.resolution === 0;
  const parts = [
    lanes < timeline.lanes.length
      ? `Only the ${count(lanes)} threads that this file has detail of.`
      : `${counted(lanes, "thread")}.`,
    statistics.messages > 0 &&
      `${isExact ? "" : "About "}${counted(statistics.messages, "message")} arrived${statistics.bytes === null ? "" : `, with ${bytes(statistics.bytes)}`}.`,
    !isExact && "A row lacks those of its calls, samples or waits that this file merges.",
  ];
  return [
    element("p", { class: "note" }, parts.filter(Boolean).join(" ")),
    table("selection", columns, rows),
  ];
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
