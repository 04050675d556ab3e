// Who sends how much to whom.

import { keepDrawn } from "purlin/core/canvas.js";
import { element, replace } from "purlin/core/dom.js";
import { css, ramp, rampLegend } from "purlin/core/ramp.js";
import { card, choice, nothing } from "purlin/core/section.js";
import { colour } from "purlin/core/theme.js";
import { hideTip, showTip } from "purlin/core/tooltip.js";
import { bytes, count } from "purlin/core/units.js";

/**
 * A cell sums `step` senders and as many receivers. The receiver changes fastest.
 * @typedef {{ ranks: number, step: number, side: number, messages: number[], bytes: number[] }} Matrix
 */

const MARGIN = 44;
const TITLE = "Communication matrix";
const FORMATS = { bytes, messages: count };

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Matrix} matrix
 * @param {number} cell
 */
function drawAxes(pen, { side, step }, cell) {
  pen.fillStyle = colour("muted");
  pen.font = `12px ${colour("text")}`;
  pen.textBaseline = "middle";
  const every = 2 ** Math.max(0, Math.ceil(Math.log2(40 / cell)));
  for (let at = 0; at < side; at += every) {
    pen.textAlign = "center";
    pen.fillText(String(at * step), MARGIN + (at + 0.5) * cell, MARGIN - 9);
    pen.textAlign = "right";
    pen.fillText(String(at * step), MARGIN - 4, MARGIN + (at + 0.5) * cell);
  }
  pen.textAlign = "center";
  pen.fillText("Receiver", MARGIN + (side * cell) / 2, 14);
  pen.rotate(-Math.PI / 2);
  pen.fillText("Sender", -MARGIN - (side * cell) / 2, 8);
}

/** @param {Matrix | null} matrix */
export function matrixCard(matrix) {
  if (!matrix) return card(TITLE, null, nothing("No message was sent from one rank to another."));
  const { side, step, ranks } = matrix;
  /** @type {"bytes" | "messages"} */
  let measure = "bytes";
  let focus = -1;
  const label = `${TITLE}. The arrow keys move from cell to cell.`;
  const canvas = element("canvas", {
    class: "matrix",
    tabindex: 0,
    role: "img",
    "aria-label": label,
  });
  const key = element("div", { class: "apart" });
  const cellSize = () => (canvas.clientWidth - MARGIN) / side;
  const edge = (/** @type {number} */ at) => Math.round(MARGIN + at * cellSize());

  const redraw = keepDrawn(canvas, (pen) => {
    const most = matrix[measure].reduce((most, value) => Math.max(most, value), 0);
    const gap = Number(cellSize() > 8);
    matrix[measure].forEach((value, at) => {
      const [x, y] = [at % side, Math.floor(at / side)];
      pen.fillStyle = matrix.messages[at] > 0 ? css(ramp(value / (most || 1))) : colour("raised");
      if (at === focus) pen.fillStyle = colour("link");
      pen.fillRect(edge(x), edge(y), edge(x + 1) - edge(x) - gap, edge(y + 1) - edge(y) - gap);
    });
    drawAxes(pen, matrix, cellSize());
    replace(key, rampLegend("0", FORMATS[measure](most)));
  });

  /** @type {(at: { clientX: number, clientY: number }, x: number, y: number) => void} */
  const tell = (at, x, y) => {
    if (Math.min(x, y) < 0 || Math.max(x, y) >= side) return hideTip();
    const name = (/** @type {number} */ index) =>
      step === 1
        ? `rank ${index}`
        : `ranks ${index * step}–${Math.min((index + 1) * step, ranks) - 1}`;
    /** @type {[string, string][]} */
    const facts = [
      ["Messages", count(matrix.messages[y * side + x])],
      ["Bytes", bytes(matrix.bytes[y * side + x])],
    ];
    showTip(at, { title: `From ${name(y)} to ${name(x)}`, facts });
  };
  canvas.addEventListener("pointermove", (event) => {
    const [x, y] = [event.offsetX, event.offsetY].map((at) =>
      Math.floor((at - MARGIN) / cellSize()),
    );
    tell(event, x, y);
  });
  canvas.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -side, ArrowDown: side }[event.key];
    if (!move) return;
    event.preventDefault();
    focus = Math.min(Math.max(focus + move, 0), side * side - 1);
    const [x, y, { left, top }] = [
      focus % side,
      Math.floor(focus / side),
      canvas.getBoundingClientRect(),
    ];
    tell({ clientX: left + edge(x + 1), clientY: top + edge(y + 1) }, x, y);
    redraw();
  });
  canvas.addEventListener("pointerleave", hideTip);
  canvas.addEventListener("blur", () => {
    focus = -1;
    hideTip();
    redraw();
  });

  /** @type {["bytes" | "messages", string][]} */
  const measures = [
    ["bytes", "Bytes"],
    ["messages", "Messages"],
  ];
  const chooser = choice("Measure", measures, measure, (chosen) => {
    measure = chosen;
    redraw();
  });
  const note = step > 1 ? `point to point, ${step} ranks to a row` : "point to point";
  return card(TITLE, note, element("div", { class: "tools" }, chooser, key), canvas);
}
