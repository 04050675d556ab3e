// The ruler above the lanes, and their names beside them.

import { colour } from "purlin/core/theme.js";
import { rowAt } from "purlin/timeline/heat.js";
import { LEFT, TOP, laneName } from "purlin/timeline/layout.js";

/** @import { Scene } from "purlin/timeline/scene.js" */

/**
 * A time in seconds, with the digits that tell it from one so much later.
 * @param {number} time
 * @param {number} step
 */
export function moment(time, step) {
  const digits = Math.min(Math.max(9 - Math.floor(Math.log10(Math.max(step, 1))), 0), 9);
  return `${(time / 1e9).toFixed(digits).replace(/(?<=\.(\d{3})+)(?=\d)/g, " ")} s`;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 */
export function drawRuler(pen, { layout, view }) {
  const least = ((view.to - view.from) / layout.width) * 115;
  const power = 10 ** Math.max(Math.floor(Math.log10(least)), 0);
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  Object.assign(pen, { font: `12px ${colour("text")}`, fillStyle: colour("muted") });
  for (let time = Math.ceil(view.from / step) * step; time <= view.to; time += step) {
    const [x, text] = [Math.round(layout.xOf(time)), moment(time, step)];
    pen.fillRect(x, 6, 1, TOP - 8);
    if (x + 4 + pen.measureText(text).width < LEFT + layout.width) pen.fillText(text, x + 4, 12);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 */
export function drawLaneNames(pen, scene) {
  const { layout, timeline, view } = scene;
  const names = layout.bands.map(({ lane, y, rowHeight }) => ({ lane, y: y + rowHeight / 2 }));
  if (view.mode === "heat") {
    const { rows } = timeline.heat;
    const rowHeight = (layout.bottom - TOP) / rows;
    const every = 2 ** Math.max(Math.ceil(Math.log2((rowHeight < 8 ? 28 : 15) / rowHeight)), 0);
    for (let row = 0; row < rows; row += every) {
      const y = TOP + (row + 0.5) * rowHeight;
      names.push({ lane: rowAt(scene, y).first, y: Math.max(y, TOP + 5) });
    }
  }
  for (const { lane, y } of names.filter(({ y }) => y < layout.bottom - 4)) {
    const isMarked = lane === view.marked;
    pen.font = `${isMarked ? "bold " : ""}12px ${colour("text")}`;
    pen.fillStyle = colour(isMarked ? "alarm" : timeline.lanes[lane].thread > 0 ? "muted" : "ink");
    pen.fillText(laneName(timeline.lanes[lane]), 0, y + 0.5, LEFT - 12);
  }
  if (layout.lastTop > 0) {
    const [height, lanes] = [layout.bottom - TOP, timeline.lanes.length];
    const thumb = Math.max((height * layout.bands.length) / lanes, 16);
    pen.fillStyle = colour("other");
    pen.fillRect(
      LEFT - 8,
      TOP + ((height - thumb) * layout.bands[0].lane) / layout.lastTop,
      4,
      thumb,
    );
  }
}
