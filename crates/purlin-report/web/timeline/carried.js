// Answers from the detail that the page carries, as `purlin view` would give them.

import { eachIn, firstFrom } from "purlin/timeline/decode.js";

/** @import { Picture, Spans } from "purlin/timeline/decode.js" */
/** @import { Found, Statistics } from "purlin/timeline/types.js" */
/** @import { Range } from "purlin/timeline/view.js" */

export const MERGED = -1;

/**
 * @param {Picture} picture
 * @param {Range} range
 * @returns {Statistics}
 */
export function statisticsOf({ lanes }, range) {
  /** @type {Map<number, Statistics["names"][number]>} */
  const sums = new Map();
  const sumOf = (/** @type {number} */ name) => {
    const sum = sums.get(name) ?? { name, calls: 0, inclusive: 0, exclusive: 0 };
    sums.set(name, sum);
    return sum;
  };
  /** @type {(spans: Spans, at: number) => number} */
  const nameOf = ({ name, spans }, at) => (spans[at] === 1 ? name[at] : MERGED);

  /** @type {(spans: Spans, above: Spans[], keepsMerged: boolean) => void} */
  const add = (spans, above, keepsMerged) =>
    eachIn(spans, range, (at) => {
      const [name, length] = [nameOf(spans, at), spans.length[at]];
      if (name === MERGED && !keepsMerged) return;
      const within = Math.min(spans.end[at], range.to) - Math.max(spans.start[at], range.from);
      const time = length && within * (1 - spans.idle[at] / length);
      const callers = above.map((level) => nameOf(level, firstFrom(level.end, spans.end[at])));
      const sum = sumOf(name);
      sum.calls += spans.calls[at];
      sum.inclusive += callers.includes(name) ? 0 : time;
      sum.exclusive += time;
      if (callers.length > 0) sumOf(callers[callers.length - 1]).exclusive -= time;
    });

  /** @type {{ messages: number, bytes: number | null }} */
  const traffic = { messages: 0, bytes: 0 };
  for (const { levels, samples, waits, messages } of lanes.values()) {
    levels.forEach((level, depth) => add(level, levels.slice(0, depth), true));
    for (const spans of [samples, waits]) add(spans, [], false);
    for (
      let at = firstFrom(messages.received, range.from);
      messages.received[at] <= range.to;
      at++
    ) {
      traffic.messages += messages.count[at];
      traffic.bytes =
        traffic.bytes === null || messages.count[at] > 1
          ? null
          : traffic.bytes + messages.bytes[at];
    }
  }
  return { names: [...sums.values()], ...traffic };
}

/**
 * @param {Picture} picture
 * @param {Set<number>} names
 * @param {{ start: number, lane: number }} origin
 * @param {1 | -1} sign forwards or backwards
 */
export function findIn({ lanes }, names, origin, sign) {
  /** @type {(a: typeof origin, b: typeof origin) => boolean} */
  const comesFirst = (a, b) => sign * (a.start - b.start || a.lane - b.lane) < 0;
  /** @type {Found | null} */
  let best = null;
  for (const [lane, { levels, samples, waits }] of lanes) {
    for (const { start, end, name } of [...levels, samples, waits]) {
      const first =
        sign > 0 ? firstFrom(start, origin.start) : firstFrom(start, origin.start + 1) - 1;
      for (let at = first; at >= 0 && at < start.length; at += sign) {
        if (!names.has(name[at])) continue;
        const found = { lane, name: name[at], start: start[at], end: end[at] };
        if (!comesFirst(origin, found)) continue;
        if (!best || comesFirst(found, best)) best = found;
        break;
      }
    }
  }
  return best;
}
