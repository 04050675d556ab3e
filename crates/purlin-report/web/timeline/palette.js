// The colour of each name: its group's, in a shade of its own.

import { TITLES, paint, shadeOf } from "purlin/core/categories.js";
import { mix } from "purlin/core/ramp.js";
import { colour } from "purlin/core/theme.js";

/** @import { Rgb } from "purlin/core/ramp.js" */
/** @import { Name } from "purlin/timeline/types.js" */

/** For the groups of the program's own regions, in the order of their first names. */
const GROUP_COLOURS = ["compute", "yellow", "blue", "violet", "sand"];
/** @type {Rgb} */
const WHITE = [255, 255, 255];

/**
 * @param {string} name a variable of the theme
 * @returns {Rgb}
 */
export function rgbOf(name) {
  const value = parseInt(colour(name).slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

/**
 * As a canvas stores it.
 * @param {Rgb} rgb
 */
export const pixel = ([red, green, blue]) => (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;

/** @param {Name[]} names */
function groupsOf(names) {
  const own = names.filter(
    (name) => name.kind === "region" && name.category === "compute" && name.longest,
  );
  const groups = [...new Set(own.map((name) => name.group))];
  return new Map(groups.map((group, at) => [group, GROUP_COLOURS[at % GROUP_COLOURS.length]]));
}

/**
 * @param {Name[]} names
 * @param {Set<number> | null} matches all others fade
 */
export function paletteOf(names, matches) {
  const [groups, ground] = [groupsOf(names), rgbOf("card")];
  return Uint32Array.from(names, ({ name, kind, group, category }, at) => {
    const base = rgbOf(
      (kind === "region" && category === "compute" && groups.get(group)) || category,
    );
    const paleness = { wait: 0, region: 0.3 * shadeOf(name), sample: 0.3 + 0.4 * shadeOf(name) }[
      kind
    ];
    const own = mix(base, WHITE, paleness);
    return pixel(matches && !matches.has(at) ? mix(own, ground, 0.8) : own);
  });
}

/**
 * What the colours stand for.
 * @param {Name[]} names
 * @returns {[string, string][]}
 */
export function keyOf(names) {
  const seen = names.filter((name) => name.longest);
  const categories = new Set(seen.map((name) => name.category).filter((one) => one !== "compute"));
  /** @type {[string, string][]} */
  const key = [...groupsOf(names)].slice(0, 12).map(([group, hue]) => [group, `var(--${hue})`]);
  if (seen.some((name) => name.kind === "sample")) {
    key.push(["Sampled function", "color-mix(in srgb, var(--compute) 50%, white)"]);
  }
  categories.add("waiting");
  for (const one of categories)
    key.push([one === "openmp" ? "OpenMP barrier" : TITLES[one], paint(one)]);
  return key;
}
