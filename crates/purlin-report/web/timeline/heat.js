// All lanes at once, coloured by the share of their time in one kind of work.

import { TITLES } from "purlin/core/categories.js";
import { ramp } from "purlin/core/ramp.js";
import { LEFT, TOP } from "purlin/timeline/layout.js";
import { pixel, rgbOf } from "purlin/timeline/palette.js";

/** @import { Category } from "purlin/core/categories.js" */
/** @import { Grid } from "purlin/timeline/decode.js" */
/** @import { Scene } from "purlin/timeline/scene.js" */
/** @import { Timeline } from "purlin/timeline/types.js" */

/**
 * @typedef {object} Measure
 * @property {string} id
 * @property {string} title
 * @property {number[]} planes the indices of its categories
 * @property {number} full the share that has the strongest colour
 */

/** Lanes hatch the waits in OpenMP's barriers too, but here all of a barrier has one category. */
export const HEAT_TITLES = {
  ...TITLES,
  waiting: "Waiting, except in OpenMP barriers",
  openmp: "OpenMP barriers",
};

/** @type {[string, string, Category[]][]} */
const KINDS = [
  ["waiting", HEAT_TITLES.waiting, ["waiting"]],
  ["mpi", "MPI and waiting, except in OpenMP barriers", ["mpi", "waiting"]],
  ["openmp", HEAT_TITLES.openmp, ["openmp"]],
  ["io", "I/O", ["io"]],
  ["compute", "Compute", ["compute"]],
];
const SCALES = [0.05, 0.1, 0.25, 0.5, 1];

/**
 * The share of some categories in each cell of a row, from 0 to about 255.
 * @param {Grid} grid
 * @param {number[]} planes
 * @param {number} row
 */
export function sharesOf({ shares, rows, bins }, planes, row) {
  const sums = new Uint16Array(bins);
  for (const plane of planes) {
    const first = (plane * rows + row) * bins;
    for (let bin = 0; bin < bins; bin++) sums[bin] += shares[first + bin];
  }
  return sums;
}

/**
 * Those of which a run has anything, each with a scale that nearly all its cells fit.
 * @param {Timeline} timeline
 * @param {Grid} grid
 * @returns {Measure[]}
 */
export function measuresOf({ categories }, grid) {
  return KINDS.flatMap(([id, title, kinds]) => {
    const planes = kinds.map((kind) => categories.indexOf(kind));
    const counts = new Uint32Array(256 * planes.length);
    for (let row = 0; row < grid.rows; row++)
      for (const share of sharesOf(grid, planes, row)) counts[share]++;
    const above = (/** @type {number} */ scale) =>
      counts.slice(Math.floor(255 * scale) + 1).reduce((a, b) => a + b, 0);
    const full = SCALES.find((scale) => above(scale) < 0.02 * grid.rows * grid.bins) ?? 1;
    return above(0) > 0 || id === "compute" ? [{ id, title, planes, full }] : [];
  });
}

/**
 * The first and the last lane of the row at a height.
 * @param {Scene} scene
 * @param {number} y
 */
export function rowAt({ timeline, layout }, y) {
  const [{ rows }, lanes] = [timeline.heat, timeline.lanes.length];
  const row = Math.min(Math.floor(((y - TOP) / (layout.bottom - TOP)) * rows), rows - 1);
  return {
    row,
    first: Math.floor((row * lanes) / rows),
    last: Math.floor(((row + 1) * lanes) / rows) - 1,
  };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 */
export function drawHeat(pen, { layout, raster, view, supply, timeline, measure }) {
  const [width, height] = [layout.width, layout.bottom - TOP].map((side) =>
    Math.round(side * devicePixelRatio),
  );
  const [grid, blank] = [supply.gridOf(view), pixel(rgbOf("raised"))];
  const shades = Uint32Array.from({ length: 256 }, (_, at) => pixel(ramp(at / 255)));
  raster.clear(width, height, blank);
  const bins = Int32Array.from({ length: width }, (_, x) => {
    const time = layout.timeAt(LEFT + (x + 0.5) / devicePixelRatio);
    return time < grid.from || time >= grid.to
      ? -1
      : Math.floor(((time - grid.from) / (grid.to - grid.from)) * grid.bins);
  });
  const [{ pixels }, every, colours] = [
    raster,
    [...timeline.categories.keys()],
    new Uint32Array(grid.bins),
  ];
  for (let row = 0; row < grid.rows; row++) {
    const [shares, recorded] = [sharesOf(grid, measure.planes, row), sharesOf(grid, every, row)];
    for (let bin = 0; bin < grid.bins; bin++) {
      colours[bin] =
        recorded[bin] === 0 ? blank : shades[Math.min((shares[bin] / measure.full) | 0, 255)];
    }
    const [top, bottom] = [row, row + 1].map(
      (edge) => width * Math.round((edge * height) / grid.rows),
    );
    if (top === bottom) continue;
    for (let x = 0; x < width; x++) if (bins[x] >= 0) pixels[top + x] = colours[bins[x]];
    for (let line = top + width; line < bottom; line += width)
      pixels.copyWithin(line, top, top + width);
  }
  raster.show(pen, LEFT, TOP);
}
