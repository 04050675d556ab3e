// Colours for quantities. They leave the page's brightness all the way, so they read in grey too.

import { element } from "purlin/core/dom.js";
import { isDark } from "purlin/core/theme.js";

/** @typedef {[number, number, number]} Rgb */

/** @type {Rgb[]} */
const STOPS = [
  [253, 246, 222],
  [250, 205, 120],
  [235, 130, 60],
  [180, 55, 70],
  [85, 25, 85],
];

/**
 * @param {Rgb} from
 * @param {Rgb} to
 * @param {number} part
 */
export const mix = (from, to, part) =>
  /** @type {Rgb} */ (from.map((value, at) => Math.round(value + (to[at] - value) * part)));

/** @param {number} share from 0 to 1 */
export function ramp(share) {
  const place = Math.min(Math.max(isDark() ? 1 - share : share, 0), 1) * (STOPS.length - 1);
  const stop = Math.min(Math.floor(place), STOPS.length - 2);
  return mix(STOPS[stop], STOPS[stop + 1], place - stop);
}

/** @param {Rgb} rgb */
export const css = (rgb) => `rgb(${rgb.join(" ")})`;

/**
 * @param {string} least what its left end stands for
 * @param {string} most
 */
export function rampLegend(least, most) {
  const style = `background: linear-gradient(var(--ramp-way), ${STOPS.map(css).join(", ")})`;
  return element("p", { class: "ramp" }, least, element("span", { style }), most);
}
