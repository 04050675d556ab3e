// The search for calls and functions by their names.

import { element } from "purlin/core/dom.js";
import { bare, counted, duration } from "purlin/core/units.js";
import { laneName } from "purlin/timeline/layout.js";
import { moment } from "purlin/timeline/margins.js";
import { around, laneMode } from "purlin/timeline/view.js";

/** @import { Scene } from "purlin/timeline/scene.js" */
/** @import { Found } from "purlin/timeline/types.js" */

/**
 * Brings a span into the view, and changes no more than that takes.
 * @param {Scene} scene
 * @param {Found} found
 */
function reveal({ view, layout, timeline }, found) {
  const { lane, start, end } = found;
  const isClear =
    start >= view.from && end <= view.to && end - start >= (view.to - view.from) / 100;
  const isShown = layout.bands
    .slice(0, layout.lastTop > 0 ? -1 : undefined)
    .some((band) => band.lane === lane);
  const mode = view.mode === "heat" ? laneMode(timeline) : view.mode;
  view.update({
    found,
    mode,
    ...(isClear ? {} : around(start, end)),
    ...(isShown ? {} : { top: lane - 2 }),
  });
}

/** @param {Scene} scene */
export function searchTools(scene) {
  const { view, supply, timeline } = scene;
  const status = element("span", { role: "status", class: "found" });
  const box = element("input", {
    type: "search",
    placeholder: "Find a call or function",
    "aria-label": "Find in the timeline",
  });

  /** @param {1 | -1} sign */
  async function step(sign) {
    const { matches, found } = view;
    if (!matches?.size) return;
    const lastLane = timeline.lanes.length;
    const edge =
      sign > 0
        ? { start: Math.max(Math.floor(view.from) - 1, 0), lane: lastLane }
        : { start: Math.ceil(view.to), lane: lastLane };
    try {
      const next = await supply.find(matches, found ?? edge, sign);
      if (view.matches !== matches) return;
      if (next) reveal(scene, next);
      else
        status.textContent = `None ${sign > 0 ? "later" : "earlier"}${supply.isServed || supply.isWhole ? "" : " that this file has"}`;
    } catch (error) {
      status.textContent = /** @type {Error} */ (error).message;
    }
  }

  view.onChange(() => {
    const { found, matches, sought } = view;
    if (box.value !== sought) box.value = sought;
    if (found) {
      const [name, length] = [bare(timeline.names[found.name].name), found.end - found.start];
      const where = laneName(timeline.lanes[found.lane]).toLowerCase();
      status.textContent = `${name} on ${where} at ${moment(found.start, length / 10)}, for ${duration(length / 1e9)}`;
    } else {
      const seen = [...(matches ?? [])].filter(
        (at) => timeline.names[at].longest || timeline.names[at].kind === "wait",
      );
      status.textContent = matches ? counted(seen.length, "matching name") : "";
    }
  });
  box.addEventListener("input", () => view.update({ sought: box.value }));
  box.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && step(event.shiftKey ? -1 : 1),
  );
  /** @type {(sign: 1 | -1, label: string, text: string) => HTMLElement} */
  const button = (sign, label, text) =>
    element(
      "button",
      { type: "button", "aria-label": label, title: label, click: () => step(sign) },
      text,
    );
  const buttons = element(
    "div",
    { class: "choice" },
    button(-1, "Previous match", "‹"),
    button(1, "Next match", "›"),
  );
  return { step, focus: () => box.focus(), parts: [box, buttons], status };
}
