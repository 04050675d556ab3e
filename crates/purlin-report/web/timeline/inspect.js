// The details of whatever is pointed at.

import { bytes, count, counted, duration, percent, position } from "purlin/core/units.js";
import { firstFrom } from "purlin/timeline/decode.js";
import { HEAT_TITLES, rowAt, sharesOf } from "purlin/timeline/heat.js";
import { lackOf } from "purlin/timeline/lanes.js";
import { LEFT, TOP, TRACK_HEIGHT, laneName } from "purlin/timeline/layout.js";
import { moment } from "purlin/timeline/margins.js";
import { counterValue, curvesOf } from "purlin/timeline/tracks.js";

/** @import { Tip } from "purlin/core/tooltip.js" */
/** @import { Rows, Spans } from "purlin/timeline/decode.js" */
/** @import { Band } from "purlin/timeline/layout.js" */
/** @import { Scene } from "purlin/timeline/scene.js" */

/** The pixels by which a pointer may miss. */
const REACH = 3;
const MOST_VALUES = 8;
const PACKED = "packed at the start of their run, without the time between them";

/** @param {number} time */
const lasting = (time) => duration(time / 1e9);

/** @param {Scene} scene */
const perPixel = ({ view, layout }) => (view.to - view.from) / layout.width;

/**
 * The index of the span at a time, or else of one within reach; -1 if there is none.
 * @param {Spans} spans
 * @param {number} time
 * @param {number} reach
 */
function spanAt({ start, end }, time, reach) {
  const next = firstFrom(end, time);
  if (start[next] <= time + reach) return next;
  return end[next - 1] >= time - reach ? next - 1 : -1;
}

/**
 * @param {Scene} scene
 * @param {Spans} spans
 * @param {number} at
 * @returns {Tip}
 */
function aboutSpan(scene, { name, start, length, spans, calls, idle }, at) {
  const own = scene.timeline.names[name[at]];
  const [noun, began] = [
    own.kind === "sample" ? "sample" : "call",
    moment(start[at], Math.min(perPixel(scene), length[at] / 100)),
  ];
  if (spans[at] > 1) {
    /** @type {[string, string][]} */
    const facts = [
      ["Mostly", own.name],
      ["From", began],
      ["Together", `${lasting(length[at] - idle[at])} of ${lasting(length[at])}`],
      ["Polls", own.isFolded && calls[at] > spans[at] ? PACKED : ""],
    ];
    return { title: `${counted(calls[at], noun)}, too short to tell apart here`, facts };
  }
  return {
    title: own.name,
    facts: [
      ["Where", position(own.file, own.line)],
      ["Group", own.group],
      ["Start", began],
      [own.kind === "sample" ? "About" : "Duration", lasting(length[at])],
      [
        noun === "sample" ? "Samples" : "Folded calls",
        noun === "sample" || calls[at] > 1 ? count(calls[at]) : "",
      ],
      ["Polls", own.isFolded && calls[at] > 1 ? PACKED : ""],
      ["Muted", own.isMuted ? "only the calls that were timed are drawn" : ""],
    ],
  };
}

/**
 * @param {Scene} scene
 * @param {Band} band
 * @param {Rows} rows
 * @param {{ time: number, y: number }} at
 * @returns {Tip}
 */
function aboutLane(scene, band, { levels, samples, waits, causes, path }, { time, y }) {
  const [{ lanes, names }, reach] = [scene.timeline, perPixel(scene)];
  const row = Math.min(Math.floor((y - band.y) / band.rowHeight), band.rows - 1);
  const inner = levels.toReversed();
  const lastRow = band.lastRegionRow;
  const regions =
    row > lastRow
      ? []
      : row === lastRow
        ? inner.slice(0, Math.max(levels.length - row, 0))
        : levels.slice(row, row + 1);
  const spans = [...regions, ...(row === band.sampleRow ? [samples] : [])].find(
    (one) => spanAt(one, time, reach) >= 0,
  );
  const tip = spans
    ? aboutSpan(scene, spans, spanAt(spans, time, reach))
    : { title: "No recorded call", facts: [] };
  const followsPolls = levels.some((level) => {
    const before = firstFrom(level.end, time) - 1;
    const isOver = before >= 0 && spanAt(level, time, reach) < 0;
    return (
      isOver && names[level.name[before]].isFolded && level.calls[before] > level.spans[before]
    );
  });
  if (followsPolls)
    tip.facts.push(["Before", "folded polls, packed at the start of a run that may reach here"]);
  const wait = spanAt(waits, time, reach);
  if (wait >= 0 && waits.spans[wait] === 1) {
    const cause = causes[wait];
    const whom = cause === null ? "" : `, for ${laneName(lanes[cause]).toLowerCase()}`;
    tip.facts.push([
      "Waits",
      `${lasting(waits.length[wait])}${whom} (${names[waits.name[wait]].name})`,
    ]);
  } else if (wait >= 0) {
    tip.facts.push([
      "Waits",
      `${count(waits.spans[wait])} times, ${lasting(waits.length[wait] - waits.idle[wait])} in all`,
    ]);
  }
  const piece = spanAt(path, time, 0);
  tip.facts.push(
    [
      "Critical path",
      piece < 0 ? "" : path.idle[piece] > 0 ? "here for a part of the time" : "here",
    ],
    [
      "On",
      `${laneName(lanes[band.lane])}${lanes[band.lane].host ? `, ${lanes[band.lane].host}` : ""}`,
    ],
  );
  return tip;
}

/**
 * @param {Scene} scene
 * @param {number} x
 * @param {number} y
 * @returns {Tip | undefined}
 */
function aboutArrow(scene, x, y) {
  const arrow = scene.arrows.drawn.find(({ ends: [x1, y1, x2, y2] }) => {
    const along = Math.min(
      Math.max(
        ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2 || 1),
        0,
      ),
      1,
    );
    return Math.hypot(x1 + along * (x2 - x1) - x, y1 + along * (y2 - y1) - y) <= REACH;
  });
  if (!arrow) return undefined;
  const [{ messages, at, receiver }, { lanes }] = [arrow, scene.timeline];
  const [from, to] = [Number(messages.sender[at]), receiver].map((lane) =>
    laneName(lanes[lane]).toLowerCase(),
  );
  const length = messages.length[at];
  return {
    title: `Message from ${from} to ${to}`,
    facts: [
      ["Size", bytes(messages.bytes[at])],
      ["Tag", String(messages.tag[at])],
      ["Sent", moment(messages.received[at] - length, perPixel(scene))],
      [
        "Received",
        length < 0
          ? `${lasting(-length)} earlier: the clocks disagree`
          : `${lasting(length)} later`,
      ],
      [
        "Not drawn",
        messages.count[at] > 1 ? `${count(messages.count[at] - 1)} more that arrive here` : "",
      ],
    ],
  };
}

/**
 * @param {Scene} scene
 * @param {Rows} rows
 * @param {number} time
 * @returns {Tip | undefined}
 */
function aboutMarker(scene, { markers }, time) {
  const near = markers.filter((marker) => Math.abs(marker.time - time) <= 5 * perPixel(scene));
  const [marker] = near.sort((a, b) => Math.abs(a.time - time) - Math.abs(b.time - time));
  if (!marker) return undefined;
  const others = near.reduce((sum, { count }) => sum + count, -1);
  return {
    title: marker.name || marker.kind,
    facts: [
      ["Text", marker.text],
      ["Kind", marker.kind],
      ["At", moment(marker.time, perPixel(scene))],
      ["Nearby", others > 0 ? `${count(others)} more` : ""],
    ],
  };
}

/**
 * @param {Scene} scene
 * @param {number} counter
 * @param {number} time
 * @returns {Tip}
 */
function aboutTrack(scene, counter, time) {
  const { name, unit } = scene.timeline.counters[counter];
  const facts = curvesOf(scene, counter).map(({ lane, curve }) => {
    const at = time < curve.start ? -1 : firstFrom(curve.end, time);
    const values = [curve.least[at], curve.most[at]].flatMap((it) =>
      typeof it === "number" ? counterValue(it, unit) : [],
    );
    return /** @type {[string, string]} */ ([
      laneName(scene.timeline.lanes[lane]),
      [...new Set(values)].join(" to "),
    ]);
  });
  return {
    title: `${name} at ${moment(time, perPixel(scene))}`,
    facts: facts.slice(0, MOST_VALUES),
  };
}

/**
 * @param {Scene} scene
 * @param {number} time
 * @param {number} y
 * @returns {Tip}
 */
function aboutHeat(scene, time, y) {
  const [{ lanes, categories }, grid, { row, first, last }] = [
    scene.timeline,
    scene.supply.gridOf(scene.view),
    rowAt(scene, y),
  ];
  const width = (grid.to - grid.from) / grid.bins;
  const bin = Math.floor((time - grid.from) / width);
  const facts = categories.map((category, plane) => {
    const share = sharesOf(grid, [plane], row)[bin] / 255;
    return /** @type {[string, string]} */ ([
      HEAT_TITLES[category],
      share > 0 ? `about ${percent(share).replace(/\.\d/, "")}` : "",
    ]);
  });
  const title = [...new Set([first, last])].map((lane) => laneName(lanes[lane])).join(" to ");
  return {
    title,
    facts: [["From", `${moment(grid.from + bin * width, width)}, for ${lasting(width)}`], ...facts],
  };
}

/**
 * @param {Scene} scene
 * @param {number} x
 * @param {number} y
 * @returns {Tip | undefined}
 */
export function tipAt(scene, x, y) {
  const [{ layout, view, supply }, time] = [scene, scene.layout.timeAt(x)];
  if (x < LEFT || y < TOP || y >= layout.height) return undefined;
  if (y >= layout.bottom)
    return aboutTrack(scene, Math.floor((y - layout.bottom) / TRACK_HEIGHT), time);
  if (view.mode === "heat") return aboutHeat(scene, time, y);
  const band = layout.bands.findLast((band) => band.y <= y);
  const rows = band && supply.rowsOf(band.lane, view);
  if (!band) return undefined;
  if (!rows)
    return { title: laneName(scene.timeline.lanes[band.lane]), facts: [["Empty", lackOf(scene)]] };
  return (
    (y - band.y < 10 && aboutMarker(scene, rows, time)) ||
    aboutArrow(scene, x, y) ||
    aboutLane(scene, band, rows, { time, y })
  );
}
