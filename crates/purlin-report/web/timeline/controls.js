// The buttons above the picture, and its key below.

import { element, replace } from "purlin/core/dom.js";
import { rampLegend } from "purlin/core/ramp.js";
import { choice, legend } from "purlin/core/section.js";
import { ZOOM_STEP } from "purlin/timeline/input.js";
import { keyOf } from "purlin/timeline/palette.js";
import { LAYERS } from "purlin/timeline/view.js";

/** @import { Scene } from "purlin/timeline/scene.js" */
/** @import { Mode } from "purlin/timeline/view.js" */

/** @type {[Mode, string][]} */
const MODES = [
  ["nested", "Nested"],
  ["flat", "Flat"],
  ["heat", "Heat map"],
];

/**
 * @param {Scene} scene
 * @param {HTMLElement[]} search
 */
export function toolbar(scene, search) {
  const { view, measures } = scene;
  const modes = choice("Lanes", MODES, view.mode, (mode) => view.update({ mode }));
  /** @type {(label: string, text: string, click: () => void) => HTMLElement} */
  const button = (label, text, click) =>
    element("button", { type: "button", "aria-label": label, title: label, click }, text);
  const zoom = element(
    "div",
    { class: "choice" },
    button("Zoom out", "−", () => view.zoom(ZOOM_STEP)),
    button("Zoom in", "+", () => view.zoom(1 / ZOOM_STEP)),
    button("Show all", "All", () => view.showAll()),
  );
  const boxes = Object.entries(LAYERS).map(([layer, title]) => {
    const change = () =>
      view.update({
        hidden: new Set(boxes.filter(({ box }) => !box.checked).map(({ layer }) => layer)),
      });
    const box = element("input", { type: "checkbox", change });
    return { layer, box, label: element("label", {}, box, title) };
  });
  const options = measures.map(({ id, title }) => element("option", { value: id }, title));
  const select = element(
    "select",
    { change: () => view.update({ measure: select.value }) },
    options,
  );
  const measure = element("label", {}, "Share of time in", select);

  const follow = () => {
    MODES.forEach(([mode], at) => (modes.children[at].ariaPressed = String(mode === view.mode)));
    for (const { layer, box, label } of boxes)
      [box.checked, label.hidden] = [!view.hidden.has(layer), view.mode === "heat"];
    [select.value, measure.hidden] = [scene.measure.id, view.mode !== "heat"];
  };
  view.onChange(follow);
  follow();
  const layers = boxes.map(({ label }) => label);
  return element(
    "div",
    { class: "tools" },
    modes,
    zoom,
    layers,
    measure,
    element("span", { class: "apart" }),
    search,
  );
}

/** @param {Scene} scene */
export function colourKey(scene) {
  const { view, timeline } = scene;
  const path = "linear-gradient(transparent 4px, var(--ink) 0 8px, transparent 0)";
  const lanes = legend([
    ...keyOf(timeline.names),
    ["No call or sample", "var(--raised)"],
    ["Critical path", path],
  ]);
  const holder = element("div");
  let shown = "";
  const follow = () => {
    const wanted = view.mode === "heat" ? scene.measure.id : "lanes";
    const { full } = scene.measure;
    if (wanted !== shown)
      replace(
        holder,
        wanted === "lanes"
          ? lanes
          : rampLegend("0%", `${100 * full}%${full < 1 ? " and more" : ""}`),
      );
    shown = wanted;
  };
  view.onChange(follow);
  follow();
  return holder;
}
