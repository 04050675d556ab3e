// The data for a view: what the page carries, and with `purlin view` what it fetches meanwhile.

import { findIn, statisticsOf } from "purlin/timeline/carried.js";
import { gridOf, pictureOf } from "purlin/timeline/decode.js";

/** @import { Grid, Picture } from "purlin/timeline/decode.js" */
/** @import { Found, Statistics, Timeline } from "purlin/timeline/types.js" */
/** @import { Range } from "purlin/timeline/view.js" */

/** The pixels of the finest box, and of a heat map's bin. */
const BOX_PIXELS = 1.5;
const BIN_PIXELS = 3;
/** What is fetched beyond the view, so that panning has something to show. */
const MARGIN = 0.35;
const MARGIN_LANES = 4;
/** The server takes no more in one question. */
const MOST_NAMES = 4000;

/** @type {(part: Range, view: Range) => number} */
const shareCovered = (part, { from, to }) =>
  (Math.min(part.to, to) - Math.max(part.from, from)) / (to - from);

export class Supply {
  /**
   * @param {Timeline} timeline
   * @param {boolean} isServed
   * @param {() => void} onChange called when data has come, or has failed to
   */
  constructor(timeline, isServed, onChange) {
    this.timeline = timeline;
    this.isServed = isServed;
    this.onChange = onChange;
    this.carried = pictureOf(timeline.detail);
    this.carriedGrid = gridOf(timeline.heat);
    /** @type {(Picture & { asked: number }) | null} */
    this.fetched = null;
    /** @type {Grid | null} */
    this.fetchedGrid = null;
    this.isFetching = false;
    /** The latest question, which is not asked twice in a row, and why it has no answer. */
    this.latest = { query: "", failure: "" };
  }

  /** Whether the page carries every event. */
  get isWhole() {
    return this.carried.resolution === 0 && this.carried.lanes.size === this.timeline.lanes.length;
  }

  /**
   * @param {number} lane
   * @param {Range} view
   */
  rowsOf(lane, view) {
    const [fetched, carried] = [this.fetched?.lanes.get(lane), this.carried.lanes.get(lane)];
    return this.fetched && shareCovered(this.fetched, view) > 0.5
      ? (fetched ?? carried)
      : (carried ?? fetched);
  }

  /** @param {Range} view */
  gridOf(view) {
    return this.fetchedGrid && shareCovered(this.fetchedGrid, view) > 0.5
      ? this.fetchedGrid
      : this.carriedGrid;
  }

  /**
   * Fetches detail for a view of so many pixels, unless that is here.
   * @param {Range} view
   * @param {number} pixels
   * @param {number} first a lane
   * @param {number} last
   */
  wantDetail(view, pixels, first, last) {
    const { fetched, timeline } = this;
    const asked = Math.floor(((view.to - view.from) / pixels) * BOX_PIXELS);
    const isFine = fetched && (fetched.resolution === 0 || fetched.asked <= 1.3 * asked);
    const hasLanes = fetched?.lanes.has(first) && fetched.lanes.has(last);
    if (this.isWhole || (isFine && hasLanes && shareCovered(fetched, view) >= 1)) return;
    const lanes = [
      Math.max(first - MARGIN_LANES, 0),
      Math.min(last + MARGIN_LANES, timeline.lanes.length - 1),
    ];
    const query = `detail?times=${this.#around(view)}&lanes=${lanes}&resolution=${asked}`;
    this.#fetchOne(query, (detail) => (this.fetched = { ...pictureOf(detail), asked }));
  }

  /**
   * The same for the heat map.
   * @param {Range} view
   * @param {number} pixels
   */
  wantHeat(view, pixels) {
    const grid = this.gridOf(view);
    const wanted = Math.max(((view.to - view.from) / pixels) * BIN_PIXELS, 1);
    if ((grid.to - grid.from) / grid.bins <= 1.3 * wanted && shareCovered(grid, view) >= 1) return;
    const [from, to] = this.#around(view);
    const query = `heat?times=${from},${to}&bins=${Math.ceil((to - from) / wanted)}`;
    this.#fetchOne(query, (heat) => (this.fetchedGrid = gridOf(heat)));
  }

  /**
   * Of all lanes; from a file, of those that it has detail of.
   * @param {Range} range
   * @returns {Promise<Statistics>}
   */
  async statistics(range) {
    if (!this.isServed) return statisticsOf(this.carried, range);
    return ask(
      `statistics?times=${range.from},${range.to}&lanes=0,${this.timeline.lanes.length - 1}`,
    );
  }

  /**
   * @param {Set<number>} names
   * @param {{ start: number, lane: number }} origin
   * @param {1 | -1} sign forwards or backwards
   * @returns {Promise<Found | null>}
   */
  async find(names, origin, sign) {
    if (!this.isServed) return findIn(this.carried, names, origin, sign);
    const [path, some] = [sign > 0 ? "next" : "previous", [...names].slice(0, MOST_NAMES)];
    return ask(`${path}?names=${some}&start=${origin.start}&lane=${origin.lane}`);
  }

  /** @param {Range} view */
  #around({ from, to }) {
    const [margin, { start, end }] = [MARGIN * (to - from), this.timeline];
    return [Math.max(Math.floor(from - margin), start), Math.min(Math.ceil(to + margin), end)];
  }

  /**
   * One at a time: the drawing that follows an answer asks for what is wanted then.
   * @param {string} query
   * @param {(answer: any) => void} keep
   */
  async #fetchOne(query, keep) {
    if (!this.isServed || this.isFetching || query === this.latest.query) return;
    this.isFetching = true;
    try {
      keep(await ask(query));
      this.latest = { query, failure: "" };
    } catch (error) {
      this.latest = { query, failure: /** @type {Error} */ (error).message };
    }
    this.isFetching = false;
    this.onChange();
  }
}

/** @param {string} query */
async function ask(query) {
  const response = await fetch(`${location.pathname.replace(/\/$/, "")}/${query}`).catch(
    () => null,
  );
  if (!response) throw new Error("purlin view does not answer. Has it ended, or its tunnel?");
  if (!response.ok) throw new Error(`purlin view says: ${await response.text()}`);
  return response.json();
}
