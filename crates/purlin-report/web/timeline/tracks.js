// Counters and the heap's size: a track for each, with a line for each lane that is shown.

import { colour } from "purlin/core/theme.js";
import { bytes, quantity } from "purlin/core/units.js";
import { firstFrom } from "purlin/timeline/decode.js";
import { LEFT, TRACK_HEIGHT } from "purlin/timeline/layout.js";
import { clamp } from "purlin/timeline/view.js";

/** @import { Curve } from "purlin/timeline/decode.js" */
/** @import { Scene } from "purlin/timeline/scene.js" */

/**
 * @param {number} value
 * @param {string} unit
 */
export function counterValue(value, unit) {
  const [sign, size] = [value < 0 ? "-" : "", Math.abs(value)];
  if (/^(b|bytes?)$/i.test(unit)) return sign + bytes(size);
  const figure = size >= 1000 && size < 1e21 ? quantity(size) : String(Number(size.toPrecision(3)));
  return `${sign}${figure} ${unit === "#" ? "" : unit}`.trim();
}

/**
 * @param {Scene} scene
 * @param {number} counter
 * @returns {{ lane: number, curve: Curve }[]}
 */
export function curvesOf({ layout, supply, view }, counter) {
  return layout.bands.flatMap(({ lane }) => {
    const curves =
      supply.rowsOf(lane, view)?.tracks.filter((curve) => curve.counter === counter) ?? [];
    return curves.map((curve) => ({ lane, curve }));
  });
}

/**
 * The left, right, least, most and last of each step, with those in one column of pixels joined.
 * @param {Curve} curve
 * @param {Scene} scene
 */
function stepsOf({ end, length, least, most, last }, { view, layout }) {
  /** @type {number[][]} */
  const steps = [];
  const place = (/** @type {number} */ time) =>
    clamp(layout.xOf(time), LEFT - 1, LEFT + layout.width + 1);
  for (let at = firstFrom(end, view.from); end[at] - length[at] <= view.to; at++) {
    const [low, high, value, step] = [least[at], most[at], last[at], steps.at(-1)];
    if (low === null || high === null || value === null) continue;
    const right = place(end[at]);
    if (step && right - step[0] < 1)
      step.splice(1, 4, right, Math.min(step[2], low), Math.max(step[3], high), value);
    else steps.push([place(end[at] - length[at]), right, low, high, value]);
  }
  return steps;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene} scene
 */
export function drawTracks(pen, scene) {
  const { layout, timeline } = scene;
  timeline.counters.slice(0, layout.tracks).forEach(({ name, unit }, counter) => {
    const [top, height] = [layout.bottom + counter * TRACK_HEIGHT + 6, TRACK_HEIGHT - 8];
    const lines = curvesOf(scene, counter).map(({ curve }) => stepsOf(curve, scene));
    const all = lines.flat();
    const [least, most] = all.reduce(
      ([low, high], step) => [Math.min(low, step[2]), Math.max(high, step[3])],
      [0, 0],
    );
    const yOf = (/** @type {number} */ value) =>
      top + height - 1 - ((value - least) / (most - least || 1)) * (height - 3);
    pen.fillStyle = colour("raised");
    pen.fillRect(LEFT, top, layout.width, height);
    pen.beginPath();
    for (const steps of lines) {
      steps.forEach(([left, right, low, high, last], at) => {
        if (at === 0) pen.moveTo(left, yOf(low));
        for (const value of low < high ? [low, high, last] : [last]) pen.lineTo(left, yOf(value));
        pen.lineTo(right, yOf(last));
      });
    }
    Object.assign(pen, { strokeStyle: colour("blue"), lineWidth: lines.length > 4 ? 0.75 : 1.25 });
    pen.stroke();
    Object.assign(pen, { font: `12px ${colour("text")}`, fillStyle: colour("ink") });
    pen.fillText(name.length > 20 ? `${name.slice(0, 19)}…` : name, 0, top + 13, LEFT - 8);
    pen.fillStyle = colour("muted");
    const range = `${least < 0 ? counterValue(least, unit) : 0} to ${counterValue(most, unit)}`;
    pen.fillText(all.length > 0 ? range : "no value here", 0, top + 30, LEFT - 8);
  });
}
