// The whole trace in one strip, with a frame around the part that is shown.

import { keepDrawn } from "purlin/core/canvas.js";
import { element } from "purlin/core/dom.js";
import { colour } from "purlin/core/theme.js";
import { sharesOf } from "purlin/timeline/heat.js";
import { LEFT } from "purlin/timeline/layout.js";

/** @import { Scene } from "purlin/timeline/scene.js" */

/** @param {Scene} scene */
export function minimap({ timeline, view, supply }) {
  const [{ start, end, categories }, grid] = [timeline, supply.carriedGrid];
  const means = categories.map((_, plane) => {
    const sums = new Float32Array(grid.bins);
    for (let row = 0; row < grid.rows; row++)
      sharesOf(grid, [plane], row).forEach((share, bin) => (sums[bin] += share));
    return sums.map((sum) => sum / 255 / grid.rows);
  });
  const strip = element("canvas", { "aria-hidden": "true" });
  keepDrawn(strip, (pen, width, height) => {
    pen.fillStyle = colour("raised");
    pen.fillRect(0, 0, width, height);
    for (let x = 0; x < width; x += 2) {
      const first = Math.floor((x / width) * grid.bins);
      const last = Math.max(Math.floor(((x + 2) / width) * grid.bins), first + 1);
      let bottom = height;
      categories.forEach((category, plane) => {
        const bins = means[plane].subarray(first, last);
        const size = (height * bins.reduce((a, b) => a + b, 0)) / bins.length;
        pen.fillStyle = colour(category);
        pen.fillRect(x, (bottom -= size), 2, size);
      });
    }
  });

  const frame = element("span");
  const follow = () => {
    frame.style.left = `${(100 * (view.from - start)) / (end - start)}%`;
    frame.style.width = `${(100 * (view.to - view.from)) / (end - start)}%`;
  };
  view.onChange(follow);
  follow();
  /** @param {PointerEvent} event */
  const centre = (event) => {
    if (event.buttons !== 1) return;
    strip.setPointerCapture(event.pointerId);
    const [time, half] = [
      start + (event.offsetX / strip.clientWidth) * (end - start),
      (view.to - view.from) / 2,
    ];
    view.update({ from: time - half, to: time + half });
  };
  strip.addEventListener("pointerdown", centre);
  strip.addEventListener("pointermove", centre);
  const style = `grid-template-columns: ${LEFT}px minmax(0, 1fr)`;
  return element(
    "div",
    { class: "minimap", style },
    element("p", { class: "note" }, "Whole trace"),
    element("div", {}, strip, frame),
  );
}
