// Links from other sections into the timeline.

import { link } from "purlin/core/place.js";
import { around, laneMode } from "purlin/timeline/view.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Name, Timeline } from "purlin/timeline/types.js" */

/** The findings whose cause keeps others waiting. */
const DELAYS = /imbalance|^late-|lock-contention|descheduled/;

/**
 * The lane, the start and the end of where a finding shows best.
 * @param {Timeline} timeline
 * @param {Row} finding
 * @returns {number[]}
 */
function placeOf(timeline, { kind, job, rank, file, line, function: name }) {
  const { lanes, names, start, end } = timeline;
  const own = [...lanes.keys()].filter(
    (at) => lanes[at].job === job && (rank === null || lanes[at].rank === rank),
  );
  const longest = (/** @type {(number[] | null)[]} */ spans) =>
    spans.reduce((a, b) => (b && (!a || b[2] - b[1] > a[2] - a[1]) ? b : a), null);
  const delays = own.map((at) => lanes[at].longestDelay && [at, ...lanes[at].longestDelay]);
  const spans = [
    ...timeline.longest,
    ...names.flatMap((one, at) => (one.longest ? [[at, ...one.longest]] : [])),
  ];
  const longestStay = (/** @type {(one: Name) => boolean} */ fits) =>
    longest(
      spans.filter(([at, lane]) => fits(names[at]) && own.includes(lane)).map((it) => it.slice(1)),
    );
  return (
    (DELAYS.test(kind) && longest(delays)) ||
    longestStay((one) => line && one.file === file && one.line === line) ||
    longestStay((one) => one.name === name) || [own[0] ?? 0, start, end]
  );
}

/**
 * A link to where a row of the table `findings` shows best; null if the page has no timeline.
 * @param {import("purlin/core/data.js").Page} page
 * @param {Row} finding
 */
export function findingLink(page, finding) {
  const timeline = /** @type {Timeline | null} */ (page.timeline);
  if (!timeline) return null;
  const [lane, start, end] = placeOf(timeline, finding);
  const { from, to } = around(start, end);
  const place = {
    times: `${Math.max(from, 0)}_${to}`,
    select: `${start}_${end}`,
    mode: laneMode(timeline),
    top: Math.max(lane - 2, 0),
    lane,
    find: null,
  };
  return link({ section: "timeline", ...place }, "Show in the timeline");
}
