// The lanes: samples, regions, waits and the critical path. Where spans are narrower than a pixel,
// a column is filled as high as they cover it.

import { mix } from "purlin/core/ramp.js";
import { colour } from "purlin/core/theme.js";
import { fitted } from "purlin/core/units.js";
import { Coverage } from "purlin/timeline/coverage.js";
import { LEFT, TOP } from "purlin/timeline/layout.js";
import { pixel, rgbOf } from "purlin/timeline/palette.js";

/** @import { Rows } from "purlin/timeline/decode.js" */
/** @import { Band } from "purlin/timeline/layout.js" */
/** @import { Scene } from "purlin/timeline/scene.js" */

const NARROWEST_LABEL = 34;
const LETTER = 6.7;
/** Behind a label that stripes, or the ground above low columns, would blur. */
const PLATE = "#ffffffcc";
const NOBODY = -1;

/** @typedef {{ name: number, left: number, right: number, y: number, isUneven: boolean }} Label in CSS pixels */

/** @param {number} length in CSS pixels */
const device = (length) => Math.round(length * devicePixelRatio);

/** @param {number} colour */
const darker = (colour) => (colour - ((colour >>> 2) & 0x3f3f3f)) >>> 0;

class LanePainter {
  /**
   * @param {Scene} scene
   * @param {Band} band
   * @param {Coverage} coverage
   */
  constructor(scene, band, coverage) {
    this.scene = scene;
    this.band = band;
    this.coverage = coverage;
    /** For each row and column, the name that fills it. */
    this.owners = Array.from({ length: band.rows }, () =>
      new Int32Array(coverage.width).fill(NOBODY),
    );
    /** For each column, the row of its innermost region. */
    this.deepest = new Uint8Array(coverage.width);
    /** For each row and column, whether it is hatched or only partly filled. */
    this.uneven = this.owners.map(() => new Uint8Array(coverage.width));
    this.isEmpty = true;
  }

  /** @param {number} row */
  topOf(row) {
    return device(this.band.y - TOP + row * this.band.rowHeight);
  }

  /**
   * Paints what was measured last.
   * @param {number | null} row null for that of each column's innermost region
   * @param {"sample" | "region" | "wait"} kind
   */
  paint(row, kind) {
    const [{ share, name, isEdge, width }, { raster, palette }] = [this.coverage, this.scene];
    const height = device(this.band.rowHeight) - Number(this.band.rows > 1);
    const [least, hatching] = [device(1), kind === "wait" ? device(6) : 0];
    const bottoms = this.owners.map((_, row) => this.topOf(row) + height);
    for (let x = 0; x < width; x++) {
      if (share[x] === 0) continue;
      const own = row ?? this.deepest[x];
      const filled = Math.max(Math.round(Math.min(share[x], 1) * height), least);
      const colour = palette[name[x]];
      raster.column(
        x,
        bottoms[own] - filled,
        bottoms[own],
        isEdge[x] ? darker(colour) : colour,
        hatching,
      );
      if (kind === "region") this.deepest[x] = own;
      this.isEmpty = false;
      if (share[x] >= 0.5) this.uneven[own][x] = Number(kind === "wait" || share[x] < 0.9);
      if (kind !== "wait" && share[x] >= 0.5) this.owners[own][x] = isEdge[x] ? NOBODY : name[x];
    }
  }

  /** @param {Rows} rows */
  paintAll({ samples, levels, waits, path }) {
    const [{ coverage, band }, { view, raster }] = [this, this.scene];
    if (coverage.measure(samples, view)) this.paint(band.sampleRow, "sample");
    levels.forEach(
      (level, depth) =>
        coverage.measure(level, view) && this.paint(Math.min(depth, band.lastRegionRow), "region"),
    );
    if (!view.hidden.has("waits") && coverage.measure(waits, view)) this.paint(null, "wait");
    if (!view.hidden.has("path") && coverage.measure(path, view)) {
      const [top, ink, ground] = [this.topOf(band.rows), rgbOf("ink"), rgbOf("card")];
      const shades = [1, 2, 3, 4].map((step) => pixel(mix(ground, ink, step / 4)));
      const bottom = top + device(band.gap / 2 + 0.5);
      coverage.share.forEach((share, x) => {
        if (share > 0.02)
          raster.column(x, top, bottom, shades[Math.min(Math.floor(4 * share), 3)], 0);
      });
    }
  }

  /** @returns {Label[]} */
  labels() {
    return this.owners.flatMap((owners, row) => {
      const [labels, y] = [
        /** @type {Label[]} */ ([]),
        this.band.y + (row + 0.5) * this.band.rowHeight,
      ];
      for (let start = 0, x = 1; x <= owners.length; x++) {
        if (owners[x] === owners[start]) continue;
        const [left, right] = [start / devicePixelRatio, x / devicePixelRatio];
        if (owners[start] !== NOBODY && right - left >= NARROWEST_LABEL) {
          const isUneven = this.uneven[row].subarray(start + 1, x - 1).includes(1);
          labels.push({
            name: owners[start],
            left: LEFT + left,
            right: LEFT + right,
            y,
            isUneven,
          });
        }
        start = x;
      }
      return labels;
    });
  }
}

/**
 * Why the page has nothing of a lane.
 * @param {Scene} scene
 */
export function lackOf({ supply }) {
  if (supply.isServed) return supply.latest.failure || "Loading…";
  return "This file has only the heat map of this thread; purlin view has its calls.";
}

/**
 * @param {Scene} scene
 * @param {number} lane
 */
function whyEmpty(scene, lane) {
  const [{ supply, view }, { start, end }] = [scene, scene.timeline.lanes[lane]];
  if (view.to < start) return "This thread's trace begins later.";
  if (view.from > end) return "This thread's trace has ended.";
  if (!supply.rowsOf(lane, view) || supply.isFetching || supply.latest.failure)
    return lackOf(scene);
  return "No call or sample was recorded here.";
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 */
export function drawLanes(pen, scene) {
  const { layout, raster, view, supply, timeline } = scene;
  const coverage = new Coverage(device(layout.width));
  raster.clear(coverage.width, device(layout.bottom - TOP), pixel(rgbOf("card")));
  const painters = layout.bands.map((band) => {
    const painter = new LanePainter(scene, band, coverage);
    const [rows, { start, end }] = [supply.rowsOf(band.lane, view), timeline.lanes[band.lane]];
    const [left, right] = [start, end].map((time) => device(layout.xOf(time) - LEFT));
    raster.fill(left, right, painter.topOf(0), painter.topOf(band.rows), pixel(rgbOf("raised")));
    if (rows) painter.paintAll(rows);
    return painter;
  });
  raster.show(pen, LEFT, TOP);

  pen.font = `11px ${colour("code")}`;
  for (const { name, left, right, y, isUneven } of painters.flatMap((painter) =>
    painter.labels(),
  )) {
    const text = fitted(timeline.names[name].name, Math.floor((right - left - 6) / LETTER));
    pen.fillStyle = PLATE;
    const isFaded = view.matches?.has(name) === false;
    if (isUneven && !isFaded) pen.fillRect(left + 1, y - 6, text.length * LETTER + 3, 12);
    pen.fillStyle = colour(isFaded ? "muted" : "on-colour");
    pen.fillText(text, left + 3, y + 0.5);
  }
  pen.fillStyle = colour("muted");
  for (const { band } of painters.filter((painter) => painter.isEmpty)) {
    pen.fillText(whyEmpty(scene, band.lane), LEFT + 6, band.y + band.rowHeight / 2);
  }
}
