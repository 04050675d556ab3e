// The timeline.

import { append, element } from "purlin/core/dom.js";
import { nothing } from "purlin/core/section.js";
import { count, counted, duration } from "purlin/core/units.js";
import { colourKey, toolbar } from "purlin/timeline/controls.js";
import { followInput } from "purlin/timeline/input.js";
import { minimap } from "purlin/timeline/minimap.js";
import { Scene } from "purlin/timeline/scene.js";
import { searchTools } from "purlin/timeline/search.js";
import { statisticsPanel } from "purlin/timeline/statistics.js";
import { waitCards } from "purlin/timeline/tables.js";
import { View } from "purlin/timeline/view.js";

/** @import { Packed } from "purlin/core/data.js" */
/** @import { Timeline } from "purlin/timeline/types.js" */

const HELP = [
  "Drag to pan. Double-click, or click and turn the wheel, to zoom. Drag along the ruler to select a range.",
  "Keys: + − 0 zoom, arrows pan, S selects the view, / N P search.",
].join(" ");

/**
 * How far the page's detail goes.
 * @param {Scene} scene
 * @param {string} directory
 */
function reach({ supply, timeline }, directory) {
  if (supply.isServed) return "Zoom in for single events.";
  if (supply.isWhole) return "This file has the whole trace.";
  const [{ resolution, lanes }, { bins, from, to }] = [supply.carried, timeline.heat];
  const limits = [
    resolution > 0 && `merges neighbouring calls within ${duration(resolution / 1e9)}`,
    lanes.size < timeline.lanes.length &&
      `has calls of ${count(lanes.size)} of ${counted(timeline.lanes.length, "thread")}`,
    `has a heat map in steps of ${duration((to - from) / bins / 1e9)}`,
  ];
  const text = new Intl.ListFormat("en").format(limits.filter((limit) => limit !== false));
  return [
    `This file ${text}. `,
    element("code", {}, `purlin view ${directory}`),
    " shows every event.",
  ];
}

/** @param {Scene} scene */
function leftOut({ arrows: { drawn, messages }, supply, layout, timeline, view }) {
  const counters = view.mode === "heat" ? 0 : timeline.counters.length - layout.tracks;
  const some =
    drawn.length > 0
      ? `${count(drawn.length)} of ${count(messages)} messages are drawn.`
      : `Zoom in to see ${counted(messages, "message")}.`;
  const parts = [
    supply.latest.failure,
    drawn.length < messages && some,
    counters > 0 && `${count(counters)} more counters are in the table counters.`,
    view.mode === "heat" && "Double-click a row for its calls.",
  ];
  return parts.filter(Boolean).join(" ");
}

/** @type {import("purlin/core/section.js").Section} */
export const timeline = {
  id: "timeline",
  title: "Timeline",
  question: "What each rank and thread did, and when",
  fill(body, page) {
    const data = /** @type {Timeline | null} */ (page.timeline);
    if (!data)
      return body.append(
        nothing(
          "Events, waits and the critical path are recorded by",
          "purlin run --trace -- COMMAND",
        ),
      );
    const scene = new Scene(data, new View(data), page.isServed);
    const search = searchTools(scene);
    const status = element("span", { class: "apart left-out" });
    scene.onDrawn = () => {
      const text = leftOut(scene);
      if (status.textContent !== text) status.textContent = text;
    };
    followInput(scene, search);
    const picture = element(
      "article",
      { class: "card timeline" },
      toolbar(scene, search.parts),
      minimap(scene),
      scene.canvas,
      element("div", { class: "tools" }, colourKey(scene), status, search.status),
      element(
        "div",
        { class: "note" },
        element("p", { class: "reach" }, reach(scene, page.directory)),
        element("p", { class: "help" }, HELP),
      ),
    );
    append(
      body,
      picture,
      statisticsPanel(scene),
      waitCards(/** @type {{ waits: Packed, path: Packed }} */ (page.waits)),
    );
  },
};
