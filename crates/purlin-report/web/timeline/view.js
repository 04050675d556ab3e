// What the timeline shows, and the same in the URL.

import { onPlace, remember } from "purlin/core/place.js";
import { position } from "purlin/core/units.js";

/** @import { Found, Timeline } from "purlin/timeline/types.js" */

/** @typedef {{ from: number, to: number }} Range */
/** @typedef {"nested" | "flat" | "heat"} Mode */

/** @type {Mode[]} */
const MODES = ["nested", "flat", "heat"];
export const LAYERS = { messages: "Messages", waits: "Waits", path: "Critical path" };
/** @typedef {keyof typeof LAYERS} Layer */

const NARROWEST = 100;
/** More lanes are flat at first, or a heat map. */
const MOST_NESTED_ROWS = 32;
const MOST_FLAT_LANES = 64;
const SETTLING_MS = 150;

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/**
 * The mode that shows most of these lanes, without the heat map.
 * @param {Timeline} timeline
 * @returns {Mode}
 */
export function laneMode({ lanes, names }) {
  const rows = lanes.reduce((rows, lane) => rows + Math.max(lane.depth, 1), 0);
  const hasOwnRegions = names.some(
    ({ kind, category, longest }) => kind === "region" && category === "compute" && longest,
  );
  return hasOwnRegions && rows <= MOST_NESTED_ROWS ? "nested" : "flat";
}

/**
 * A range with some room around it.
 * @param {number} start
 * @param {number} end
 * @returns {Range}
 */
export function around(start, end) {
  const room = Math.max(1.5 * (end - start), NARROWEST);
  return { from: Math.round(start - room), to: Math.round(end + room) };
}

export class View {
  from = 0;
  to = 1;
  /** The first lane that is shown. */
  top = 0;
  /** @type {Mode} */
  mode = "nested";
  /** What the heat map shows; empty for the usual. */
  measure = "";
  /** @type {Set<string>} */
  hidden = new Set();
  /** @type {Range | null} */
  selection = null;
  sought = "";
  /**
   * The names that have the text which is sought; null if none is.
   * @type {Set<number> | null}
   */
  matches = null;
  /** @type {Found | null} */
  found = null;
  /** A lane that a link has pointed to. */
  marked = -1;

  /** @type {(() => void)[]} */
  #listeners = [];
  #timer = 0;

  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.#restore(new URLSearchParams());
    onPlace((place) => {
      clearTimeout(this.#timer);
      this.#restore(place);
      for (const listener of this.#listeners) listener();
    });
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** @param {Partial<Pick<View, "from" | "to" | "top" | "mode" | "measure" | "hidden" | "selection" | "sought" | "found" | "marked">>} change */
  update(change) {
    const isNewSearch = "sought" in change;
    Object.assign(this, change);
    this.#settle(isNewSearch);
    for (const listener of this.#listeners) listener();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#save(), SETTLING_MS);
  }

  /**
   * @param {number} factor below 1 to come nearer
   * @param {number} pivot the place that stays, from 0 at the left to 1
   */
  zoom(factor, pivot = 0.5) {
    const width = this.to - this.from;
    const wanted = Math.max(width * factor, NARROWEST);
    const from = this.from + pivot * (width - wanted);
    this.update({ from, to: from + wanted });
  }

  /** @param {number} share of the view's width */
  pan(share) {
    const shift = share * (this.to - this.from);
    this.update({ from: this.from + shift, to: this.to + shift });
  }

  showAll() {
    this.update({ from: this.timeline.start, to: this.timeline.end });
  }

  /** @param {boolean} isNewSearch */
  #settle(isNewSearch) {
    const { start, end, lanes, names } = this.timeline;
    const width = Math.min(Math.max(this.to - this.from, NARROWEST), end - start);
    this.from = clamp(this.from, start, end - width);
    this.to = Math.min(this.from + width, end);
    this.top = clamp(Math.round(this.top), 0, lanes.length - 1);
    if (!isNewSearch) return;
    const text = this.sought.trim().toLowerCase();
    const has = (/** @type {number} */ at) =>
      `${names[at].name} ${position(names[at].file, names[at].line)}`.toLowerCase().includes(text);
    [this.matches, this.found] = [text ? new Set([...names.keys()].filter(has)) : null, null];
  }

  /** @returns {Mode} */
  #usualMode() {
    return this.timeline.lanes.length > MOST_FLAT_LANES ? "heat" : laneMode(this.timeline);
  }

  /** @param {URLSearchParams} place */
  #restore(place) {
    /** @type {(key: string) => number[]} */
    const numbers = (key) =>
      /^\d{1,16}(_\d{1,16})?$/.test(place.get(key) ?? "")
        ? String(place.get(key)).split("_").map(Number)
        : [];
    const { start, end } = this.timeline;
    [this.from = start, this.to = end] = numbers("times");
    [[this.top = 0], [this.marked = -1]] = [numbers("top"), numbers("lane")];
    const [from, to] = numbers("select");
    this.selection = from < to ? { from, to } : null;
    this.mode = MODES.find((mode) => mode === place.get("mode")) ?? this.#usualMode();
    this.measure = place.get("measure") ?? "";
    this.hidden = new Set(place.get("hide")?.split("_"));
    this.sought = place.get("find") ?? "";
    this.#settle(true);
  }

  #save() {
    const isAll = this.to - this.from >= this.timeline.end - this.timeline.start;
    remember({
      section: "timeline",
      times: isAll ? null : `${Math.round(this.from)}_${Math.round(this.to)}`,
      top: this.top || null,
      lane: this.marked < 0 ? null : this.marked,
      select: this.selection && `${this.selection.from}_${this.selection.to}`,
      mode: this.mode === this.#usualMode() ? null : this.mode,
      measure: this.measure || null,
      hide: [...this.hidden].join("_") || null,
      find: this.sought || null,
    });
  }
}
