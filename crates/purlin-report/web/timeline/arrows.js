// Messages as arrows, and markers as wedges.

import { colour } from "purlin/core/theme.js";
import { firstFrom } from "purlin/timeline/decode.js";
import { TOP } from "purlin/timeline/layout.js";
import { clamp } from "purlin/timeline/view.js";

/** @import { Arrows } from "purlin/timeline/decode.js" */
/** @import { Scene } from "purlin/timeline/scene.js" */

/** @typedef {{ receiver: number, messages: Arrows, at: number, ends: number[] }} Arrow */

/** More would hide the lanes. */
const MOST_PER_LANE = 45;
const MOST_ARROWS = 700;
/** How many that arrive after the view are looked at: they may have been sent within it. */
const LOOK_AHEAD = 50;
const HEAD = 6;
/** Lines that end further out lose their slope to rounding. */
const FAR = 1e6;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} ends
 */
function trace(pen, [x1, y1, x2, y2]) {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  pen.moveTo(x1, y1);
  pen.lineTo(x2, y2);
  for (const turn of [-0.45, 0.45]) {
    pen.moveTo(x2, y2);
    pen.lineTo(x2 - HEAD * Math.cos(angle + turn), y2 - HEAD * Math.sin(angle + turn));
  }
}

/**
 * Draws those that the lanes receive, unless they are too many.
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 * @returns {{ drawn: Arrow[], messages: number }}
 */
export function drawArrows(pen, { layout, view, supply }) {
  const most = Math.min(MOST_PER_LANE * layout.bands.length, MOST_ARROWS);
  /** @type {(lane: number, time: number) => number[]} */
  const point = (lane, time) => {
    const [x, band] = [
      clamp(layout.xOf(time), -FAR, FAR),
      layout.bands[lane - layout.bands[0].lane],
    ];
    if (!band) return [x, lane < layout.bands[0].lane ? TOP - 8 : layout.bottom + 8];
    const levels = supply.rowsOf(lane, view)?.levels ?? [];
    const depth = levels.findLastIndex(({ start, end }) => start[firstFrom(end, time)] <= time);
    return [x, band.y + (clamp(depth, 0, band.lastRegionRow) + 0.5) * band.rowHeight];
  };
  let [drawn, all] = [/** @type {Arrow[]} */ ([]), 0];
  for (const { lane: receiver } of layout.bands) {
    const messages = supply.rowsOf(receiver, view)?.messages;
    if (!messages) continue;
    const { received, length, sender, count } = messages;
    const end = Math.min(firstFrom(received, view.to) + LOOK_AHEAD, received.length);
    for (let at = firstFrom(received, view.from); at < end; at++) {
      const [sent, from] = [received[at] - length[at], sender[at]];
      if (Math.min(sent, received[at]) > view.to || from === null) continue;
      all += count[at];
      if (drawn.length > most) continue;
      drawn.push({
        receiver,
        messages,
        at,
        ends: [...point(from, sent), ...point(receiver, received[at])],
      });
    }
  }
  if (drawn.length > most) drawn = [];
  pen.beginPath();
  for (const { ends } of drawn) trace(pen, ends);
  pen.globalAlpha = drawn.length > most / 2 ? 0.45 : 0.9;
  // The rim keeps a light arrow visible on a pale box.
  Object.assign(pen, { strokeStyle: colour("card"), lineWidth: 3 }).stroke();
  Object.assign(pen, { strokeStyle: colour("ink"), lineWidth: 1 }).stroke();
  pen.globalAlpha = 1;
  return { drawn, messages: all };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 */
export function drawMarkers(pen, { layout, view, supply }) {
  pen.strokeStyle = colour("card");
  for (const { lane, y } of layout.bands) {
    let before = -Infinity;
    for (const { time, kind } of supply.rowsOf(lane, view)?.markers ?? []) {
      const x = layout.xOf(time);
      if (time < view.from || time > view.to || (x - before < 3 && kind !== "error")) continue;
      const wedge = new Path2D(`M${(before = x) - 5} ${y - 1}h10l-5 10z`);
      pen.fillStyle = colour({ error: "alarm", warning: "yellow" }[kind] ?? "ink");
      pen.fill(wedge);
      pen.stroke(wedge);
    }
  }
}
