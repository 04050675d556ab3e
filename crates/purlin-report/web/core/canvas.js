// A canvas that stays sharp, and is drawn again when its size or the theme changes.

import { onTheme } from "purlin/core/theme.js";

/** @typedef {(pen: CanvasRenderingContext2D, width: number, height: number) => void} Draw */

/**
 * `draw` works in CSS pixels, on a cleared canvas whose size the style sheet sets.
 * @param {HTMLCanvasElement} canvas
 * @param {Draw} draw
 * @returns {() => void} asks for it to be drawn before the next frame
 */
export function keepDrawn(canvas, draw) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  let isDue = false;

  function paint() {
    isDue = false;
    const { clientWidth, clientHeight } = canvas;
    const [width, height] = [clientWidth, clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (width === 0 || height === 0) return;
    if (canvas.width !== width || canvas.height !== height) {
      [canvas.width, canvas.height] = [width, height];
    }
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    draw(pen, clientWidth, clientHeight);
  }

  function request() {
    if (!isDue) requestAnimationFrame(paint);
    isDue = true;
  }

  new ResizeObserver(paint).observe(canvas);
  onTheme(request);
  return request;
}
