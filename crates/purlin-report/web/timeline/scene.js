// The canvas with the lanes, and what it has drawn last.

import { keepDrawn } from "purlin/core/canvas.js";
import { element } from "purlin/core/dom.js";
import { colour, onTheme } from "purlin/core/theme.js";
import { drawArrows, drawMarkers } from "purlin/timeline/arrows.js";
import { drawHeat, measuresOf } from "purlin/timeline/heat.js";
import { drawLanes } from "purlin/timeline/lanes.js";
import { LEFT, TOP, layoutOf } from "purlin/timeline/layout.js";
import { drawLaneNames, drawRuler } from "purlin/timeline/margins.js";
import { paletteOf } from "purlin/timeline/palette.js";
import { Raster } from "purlin/timeline/raster.js";
import { Supply } from "purlin/timeline/supply.js";
import { drawTracks } from "purlin/timeline/tracks.js";
import { clamp } from "purlin/timeline/view.js";

/** @import { Arrow } from "purlin/timeline/arrows.js" */
/** @import { Timeline } from "purlin/timeline/types.js" */
/** @import { View } from "purlin/timeline/view.js" */

const KEYS = "Plus and minus zoom, the arrow keys pan, 0 shows all, and S gives statistics.";

export class Scene {
  raster = new Raster();
  /** @type {{ drawn: Arrow[], messages: number }} */
  arrows = { drawn: [], messages: 0 };
  canvas = element("canvas", {
    class: "lanes",
    tabindex: 0,
    role: "application",
    "aria-label": `Timeline. ${KEYS}`,
  });
  /** Called after each drawing. */
  onDrawn = () => {};

  /**
   * @param {Timeline} timeline
   * @param {View} view
   * @param {boolean} isServed
   */
  constructor(timeline, view, isServed) {
    this.timeline = timeline;
    this.view = view;
    const redraw = keepDrawn(this.canvas, (pen, width) => this.#draw(pen, width));
    this.supply = new Supply(timeline, isServed, redraw);
    this.measures = measuresOf(timeline, this.supply.carriedGrid);
    this.layout = layoutOf(timeline, view, 0);
    this.palette = paletteOf(timeline.names, null);

    let { matches } = view;
    const recolour = () => (this.palette = paletteOf(timeline.names, (matches = view.matches)));
    const follow = () => {
      if (view.matches !== matches) recolour();
      this.layout = layoutOf(timeline, view, this.canvas.clientWidth);
      this.canvas.style.height = `${this.layout.height}px`;
      redraw();
    };
    onTheme(recolour);
    view.onChange(follow);
    follow();
  }

  /** What the heat map shows. */
  get measure() {
    return this.measures.find(({ id }) => id === this.view.measure) ?? this.measures[0];
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} width
   */
  #draw(pen, width) {
    const { view, supply } = this;
    const layout = (this.layout = layoutOf(this.timeline, view, width));
    pen.textBaseline = "middle";
    this.arrows = { drawn: [], messages: 0 };
    pen.save();
    pen.clip(new Path2D(`M${LEFT} ${TOP - 2}h${layout.width}V${layout.bottom}H${LEFT}z`));
    if (view.mode === "heat") {
      supply.wantHeat(view, layout.width);
      drawHeat(pen, this);
    } else {
      supply.wantDetail(
        view,
        layout.width,
        layout.bands[0].lane,
        layout.bands[layout.bands.length - 1].lane,
      );
      drawLanes(pen, this);
      if (!view.hidden.has("messages")) this.arrows = drawArrows(pen, this);
      drawMarkers(pen, this);
      this.#drawFound(pen);
    }
    pen.restore();
    drawTracks(pen, this);
    this.#drawSelection(pen);
    drawRuler(pen, this);
    drawLaneNames(pen, this);
    this.canvas.ariaBusy = String(supply.isFetching);
    this.onDrawn();
  }

  /** @type {(from: number, to: number) => number[]} */
  #edges = (from, to) =>
    [from, to].map((time) =>
      Math.round(clamp(this.layout.xOf(time), LEFT - 4, LEFT + this.layout.width + 4)),
    );

  /** @param {CanvasRenderingContext2D} pen */
  #drawFound(pen) {
    const { found } = this.view;
    const band = this.layout.bands.find(({ lane }) => lane === found?.lane);
    if (!found || !band) return;
    const [left, right] = this.#edges(found.start, found.end);
    Object.assign(pen, { strokeStyle: colour("ink"), lineWidth: 2 });
    pen.strokeRect(left - 1, band.y, right - left + 2, band.rows * band.rowHeight);
  }

  /** @param {CanvasRenderingContext2D} pen */
  #drawSelection(pen) {
    const { selection } = this.view;
    if (!selection) return;
    const [left, right] = this.#edges(selection.from, selection.to);
    pen.fillStyle = colour("link");
    for (const x of [left, right].filter((x) => x >= LEFT))
      pen.fillRect(x - 0.5, 0, 1.5, this.layout.height);
    pen.globalAlpha = 0.2;
    pen.fillRect(Math.max(left, LEFT), 0, Math.max(right - Math.max(left, LEFT), 0), TOP - 2);
    pen.globalAlpha = 1;
  }
}
