// The plot: GFLOP/s over FLOPs per byte, with a line for each roof and a dot for each piece of code.

import { element, shape } from "purlin/core/dom.js";
import { legend } from "purlin/core/section.js";
import { withTip } from "purlin/core/tooltip.js";
import { counted, duration, fitted, percent, position, ratio } from "purlin/core/units.js";
import { axis } from "purlin/roofline/axis.js";
import { Board, widthOf } from "purlin/roofline/labels.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Axis } from "purlin/roofline/axis.js" */

/** @typedef {{ name: string, title: string, value: number, threads: number }} Roof */
/** @typedef {{ row: Row, level: string | null, intensity: number, gflops: number }} Dot */

/** @type {Record<string, { title: string, bytes: string, colour: string }>} */
export const LEVELS = {
  l1: { title: "L1", bytes: "bytes", colour: "var(--openmp)" },
  l2: { title: "L2", bytes: "l2_bytes", colour: "var(--blue)" },
  l3: { title: "L3", bytes: "l3_bytes", colour: "var(--io)" },
  dram: { title: "DRAM", bytes: "dram_bytes", colour: "var(--waiting)" },
};

const [WIDTH, HEIGHT] = [1160, 480];
const [LEFT, RIGHT, TOP, BOTTOM] = [64, WIDTH - 24, 10, HEIGHT - 46];
const MOST_DOTS = 40;
const LEAST_WEIGHT = 0.005;

/** @param {string | null} level */
const colourOf = (level) => LEVELS[level ?? ""]?.colour ?? "var(--ink)";

/**
 * @param {Row} row
 * @param {string} chosen a level, or `nearest`
 * @returns {Dot[]} none if a figure is not known
 */
function dotOf(row, chosen) {
  const level = chosen === "nearest" ? row.level : chosen;
  const bytes = level ? row[LEVELS[level].bytes] : row.bytes - row.stack_bytes;
  const gflops = row.gflops ?? row.roof_gflops;
  return bytes === null || gflops === null
    ? []
    : [{ row, level, intensity: row.flops / bytes, gflops }];
}

/**
 * @param {Axis} x
 * @param {Axis} y
 * @param {string} title that of `x`
 */
function axes(x, y, title) {
  const frame = { class: "frame", x: LEFT, y: TOP, width: RIGHT - LEFT, height: BOTTOM - TOP };
  const turn = `translate(14 ${(TOP + BOTTOM) / 2}) rotate(-90)`;
  return [
    ...x.ticks.flatMap(({ value, text }) => [
      shape("path", { class: "grid", d: `M${x.at(value)} ${TOP}V${BOTTOM}` }),
      shape("text", { class: "tick", x: x.at(value), y: BOTTOM + 13 }, text),
    ]),
    ...y.ticks.flatMap(({ value, text }) => [
      shape("path", { class: "grid", d: `M${LEFT} ${y.at(value)}H${RIGHT}` }),
      shape(
        "text",
        { class: "tick", x: LEFT - 6, y: y.at(value), style: "text-anchor: end" },
        text,
      ),
    ]),
    shape("rect", frame),
    shape("text", { x: (LEFT + RIGHT) / 2, y: BOTTOM + 34 }, title),
    shape("text", { transform: turn }, "GFLOP/s"),
  ];
}

/**
 * @param {Roof} roof
 * @param {Roof[]} all
 * @param {{ x: Axis, y: Axis, board: Board, level: string }} chart
 */
function roofLine(roof, all, { x, y, board, level }) {
  const [isSlope, isMinor] = [roof.name in LEVELS, roof.threads !== all[0].threads];
  const others = all.filter(
    (other) => other.threads === roof.threads && other.name in LEVELS !== isSlope,
  );
  const limit = Math.max(0, ...others.map(({ value }) => value));
  const ends = isSlope
    ? [x.least, Math.min((limit || y.most) / roof.value, x.most)].map((at) => [at, at * roof.value])
    : [limit ? roof.value / limit : x.least, x.most].map((at) => [at, roof.value]);
  const [[x1, y1], [x2, y2]] = ends.map(([intensity, gflops]) => [x.at(intensity), y.at(gflops)]);
  const text = `${roof.title} ${ratio(roof.value)} ${isSlope ? "GB/s" : "GFLOP/s"}${isMinor ? `, ${counted(roof.threads, "thread")}` : ""}`;
  const [length, angle] = [Math.hypot(x2 - x1, y2 - y1), Math.atan2(y2 - y1, x2 - x1)];
  const centres = Array.from({ length: 12 }, (_, step) => {
    const fromEnd = widthOf(text) / 2 + 8 + 40 * step;
    const along = isSlope ? fromEnd : length - fromEnd;
    return { x: x1 + along * Math.cos(angle), y: y1 + along * Math.sin(angle) - 9 };
  });
  const centre = board.place(text, centres);
  const turn = centre && `translate(${centre.x} ${centre.y}) rotate(${(angle * 180) / Math.PI})`;
  const isAside = isSlope && level in LEVELS && level !== roof.name;
  return shape(
    "g",
    {
      class: `roof${isMinor ? " minor" : ""}${isAside ? " aside" : ""}`,
      style: `color: ${colourOf(isSlope ? roof.name : null)}`,
    },
    shape("line", { x1, y1, x2, y2 }, shape("title", {}, text)),
    turn && shape("text", { transform: turn }, text),
  );
}

/**
 * @param {Dot} dot
 * @param {{ x: number, y: number, radius: number }} place
 */
function circle({ row, level, intensity, gflops }, { x, y, radius }) {
  /** @type {[string, string][]} */
  const facts = [
    [row.scope === "loop" ? "Loop at" : "Where", position(row.file, row.line)],
    ["Verdict", row.verdict ?? "not known"],
    [
      "Time",
      row.time_s === null ? "" : `${duration(row.time_s)}, ${percent(row.weight)} of the run`,
    ],
    [row.gflops === null ? "GFLOP/s at best" : "GFLOP/s", ratio(gflops)],
    [
      `FLOPs per byte at ${LEVELS[level ?? ""]?.title ?? "the core"}`,
      Number.isFinite(intensity) ? ratio(intensity) : "no bytes",
    ],
    ["Of its roof", row.roof_share === null ? "" : percent(row.roof_share)],
  ];
  const title = row.function ?? row.name;
  const kind = row.gflops === null ? "dot ring" : "dot";
  const attributes = { class: kind, cx: x, cy: y, r: radius, style: `color: ${colourOf(level)}` };
  return withTip(shape("circle", { ...attributes, tabindex: 0, "aria-label": title }), () => ({
    title,
    facts,
  }));
}

/** @param {Row} row */
function labelOf(row) {
  const short = fitted(row.function ?? row.name, 36);
  return row.scope === "loop" && row.line ? `${short} ${position(row.file, row.line)}` : short;
}

/**
 * @param {Row[]} rows the heaviest first
 * @param {Roof[]} roofs
 * @param {string} level the one whose bytes count, or `nearest`
 */
export function plot(rows, roofs, level) {
  const notable = rows.filter((row) => row.weight >= LEAST_WEIGHT).slice(0, MOST_DOTS);
  const dots = notable.flatMap((row) => dotOf(row, level));
  const [slopes, flats] = [true, false].map((isSlope) =>
    roofs.filter(({ name }) => name in LEVELS === isSlope).map(({ value }) => value),
  );
  const ridges = flats.flatMap((flat) => slopes.map((slope) => flat / slope));
  const x = axis([...dots.map((dot) => dot.intensity), ...ridges], LEFT, RIGHT);
  const feet = slopes.map((slope) => slope * x.least);
  const y = axis([...dots.map((dot) => dot.gflops), ...flats, ...feet], BOTTOM, TOP);

  const board = new Board({
    x: (LEFT + RIGHT) / 2,
    y: (TOP + BOTTOM) / 2,
    width: RIGHT - LEFT,
    height: BOTTOM - TOP,
  });
  const places = dots.map(({ row, intensity, gflops }) => {
    const place = {
      x: x.at(intensity),
      y: y.at(gflops),
      radius: Math.max(4, 18 * Math.sqrt(Math.min(row.weight, 1))),
    };
    board.taken.push({ ...place, width: 2 * place.radius, height: 2 * place.radius });
    return place;
  });
  const lines = roofs.map((roof) => roofLine(roof, roofs, { x, y, board, level }));
  const labels = dots.map(({ row }, at) => {
    const centre = board.beside(labelOf(row), places[at], places[at].radius);
    return centre && shape("text", { class: "label", x: centre.x, y: centre.y }, labelOf(row));
  });
  const title = `FLOPs per byte at ${LEVELS[level]?.title ?? "the level whose roof is nearest"}`;
  const attributes = {
    class: "roofline",
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "group",
    "aria-label": "Roofline",
  };
  const circles = dots.map((dot, at) => circle(dot, places[at]));
  const used = [...new Set(dots.map((dot) => dot.level))];
  const notes = [
    "A dot's area stands for its time.",
    dots.some(({ row }) => row.gflops === null) &&
      "A ring has no time, and lies at the most that it could reach.",
    dots.some((dot) => dot.intensity === Infinity) &&
      "A dot on the right edge moves no bytes there.",
    dots.length < notable.length &&
      `${counted(notable.length - dots.length, "dot")} cannot be placed: too little is known.`,
  ];
  return [
    shape("svg", attributes, axes(x, y, title), lines, circles, labels),
    element(
      "div",
      { class: "tools" },
      legend(
        used.map((one) => [`Bytes at ${LEVELS[one ?? ""]?.title ?? "the core"}`, colourOf(one)]),
      ),
      notes.filter(Boolean).join(" "),
    ),
  ];
}
