// The data with times from the run's start, in which a place can be looked up.

import { fromBase64 } from "purlin/core/data.js";

/** @import { Boxes, Detail, Heat, LaneDetail, Messages, Track } from "purlin/timeline/types.js" */

/** @typedef {Boxes & { start: Float64Array, end: Float64Array }} Spans */
/** @typedef {Messages & { received: Float64Array }} Arrows */
/** @typedef {Track & { end: Float64Array }} Curve */
/**
 * @typedef {Pick<LaneDetail, "causes" | "markers"> &
 *   { levels: Spans[], samples: Spans, waits: Spans, path: Spans, messages: Arrows, tracks: Curve[] }} Rows
 */
/** @typedef {Omit<Detail, "lanes"> & { lanes: Map<number, Rows> }} Picture */
/** @typedef {Omit<Heat, "shares"> & { shares: Uint8Array }} Grid */

/**
 * @param {number[]} steps
 * @param {number} sum where they start
 */
const runningSums = (steps, sum = 0) => Float64Array.from(steps, (step) => (sum += step));

/**
 * @param {Boxes} boxes
 * @returns {Spans}
 */
function spansOf(boxes) {
  const { gap, length } = boxes;
  const [start, end] = [new Float64Array(gap.length), new Float64Array(gap.length)];
  for (let at = 0, time = 0; at < gap.length; at++) {
    start[at] = time += gap[at];
    end[at] = time += length[at];
  }
  return { ...boxes, start, end };
}

/**
 * @param {Detail} detail
 * @returns {Picture}
 */
export function pictureOf(detail) {
  /** @type {(lane: LaneDetail) => [number, Rows]} */
  const decode = ({ lane, levels, samples, waits, path, messages, tracks, causes, markers }) => [
    lane,
    {
      levels: levels.map(spansOf),
      samples: spansOf(samples),
      waits: spansOf(waits),
      path: spansOf(path),
      messages: { ...messages, received: runningSums(messages.gap) },
      tracks: tracks.map((track) => ({ ...track, end: runningSums(track.length, track.start) })),
      causes,
      markers,
    },
  ];
  return { ...detail, lanes: new Map(detail.lanes.map(decode)) };
}

/**
 * @param {Heat} heat
 * @returns {Grid}
 */
export const gridOf = (heat) => ({ ...heat, shares: fromBase64(heat.shares) });

/**
 * The index of the first of some ascending times that is not before this one.
 * @param {Float64Array} times
 * @param {number} time
 */
export function firstFrom(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Gives the index of each span that touches a range.
 * @param {Spans} spans
 * @param {{ from: number, to: number }} range
 * @param {(at: number) => void} visit
 */
export function eachIn({ start, end }, { from, to }, visit) {
  for (let at = firstFrom(end, from); at < start.length && start[at] <= to; at++) visit(at);
}
