// Where each part of the picture lies, in CSS pixels.

import { who } from "purlin/core/units.js";
import { clamp } from "purlin/timeline/view.js";

/** @import { Lane, Timeline } from "purlin/timeline/types.js" */
/** @import { View } from "purlin/timeline/view.js" */

/** The width of the lanes' names, and the height of the ruler. */
export const LEFT = 132;
export const TOP = 24;
/** Below each lane, for the critical path. */
const GAP = 6;
export const TRACK_HEIGHT = 52;
const MOST_HEIGHT = 540;
const MOST_ROWS = 14;
const MOST_TRACKS = 6;

/**
 * @typedef {object} Band
 * @property {number} lane
 * @property {number} y
 * @property {number} rows
 * @property {number} rowHeight
 * @property {number} lastRegionRow deeper regions share it
 * @property {number} sampleRow
 * @property {number} gap below its rows
 */

/**
 * @typedef {object} Layout
 * @property {number} width of the part that has times
 * @property {Band[]} bands the lanes that are shown; none in a heat map
 * @property {number} lastTop the first lane when the last is shown
 * @property {number} bottom where the lanes end
 * @property {number} tracks how many counters are shown below
 * @property {number} height of it all
 * @property {(time: number) => number} xOf
 * @property {(x: number) => number} timeAt
 */

/** @param {Lane} lane */
export const laneName = (lane) => who(lane) + (lane.thread > 0 ? `, thread ${lane.thread}` : "");

/**
 * Samples fill the gaps between a lane's regions, unless those nest: then they have the last row.
 * @param {Lane} lane
 */
const nestedRows = ({ depth, isSampled }) =>
  clamp(depth, 1, MOST_ROWS) + Number(isSampled && depth > 1);

/**
 * @param {Timeline} timeline
 * @param {View} view
 */
function bandsOf({ lanes }, view) {
  const rowsOf = view.mode === "nested" ? nestedRows : () => 1;
  const allRows = lanes.reduce((sum, lane) => sum + rowsOf(lane), 0);
  const gap = view.mode === "flat" && lanes.length > 24 ? 3 : GAP;
  const fitting = Math.floor((MOST_HEIGHT - gap * lanes.length) / allRows);
  const rowHeight = clamp(fitting, view.mode === "nested" ? 16 : 13, allRows > 6 ? 22 : 34);
  const heightOf = (/** @type {number} */ lane) => rowsOf(lanes[lane]) * rowHeight + gap;

  let [lastTop, height] = [lanes.length - 1, heightOf(lanes.length - 1)];
  while (lastTop > 0 && height + heightOf(lastTop - 1) <= MOST_HEIGHT)
    height += heightOf(--lastTop);
  const bottom = TOP + (lastTop > 0 ? MOST_HEIGHT : height);
  /** @type {Band[]} */
  const bands = [];
  for (
    let lane = Math.min(view.top, lastTop), y = TOP;
    lane < lanes.length && y < bottom;
    y += heightOf(lane++)
  ) {
    const rows = rowsOf(lanes[lane]);
    const sampleRow = lanes[lane].isSampled ? rows - 1 : 0;
    bands.push({
      lane,
      y,
      rows,
      rowHeight,
      gap,
      sampleRow,
      lastRegionRow: rows - 1 - Number(sampleRow > 0),
    });
  }
  return { bands, lastTop, bottom };
}

/**
 * @param {Timeline} timeline
 * @param {View} view
 * @param {number} canvasWidth
 * @returns {Layout}
 */
export function layoutOf(timeline, view, canvasWidth) {
  const { rows } = timeline.heat;
  const heat = {
    bands: [],
    lastTop: 0,
    bottom: TOP + rows * clamp(Math.floor(MOST_HEIGHT / rows), 1, 28),
  };
  const lanes = view.mode === "heat" ? heat : bandsOf(timeline, view);
  const tracks = view.mode === "heat" ? 0 : Math.min(timeline.counters.length, MOST_TRACKS);
  const [width, { from, to }] = [Math.max(canvasWidth - LEFT, 1), view];
  return {
    ...lanes,
    width,
    tracks,
    height: lanes.bottom + tracks * TRACK_HEIGHT,
    xOf: (time) => LEFT + ((time - from) / (to - from)) * width,
    timeAt: (x) => from + ((x - LEFT) / width) * (to - from),
  };
}
