// The mouse and the keyboard.

import { hideTip, showTip } from "purlin/core/tooltip.js";
import { rowAt } from "purlin/timeline/heat.js";
import { tipAt } from "purlin/timeline/inspect.js";
import { LEFT, TOP } from "purlin/timeline/layout.js";
import { clamp, laneMode } from "purlin/timeline/view.js";

/** @import { Scene } from "purlin/timeline/scene.js" */

export const ZOOM_STEP = 2;
const PAN_STEP = 0.15;
/** A pointer that has moved less has clicked. */
const SLACK = 3;

/**
 * @param {Scene} scene
 * @param {number} lanes
 */
function scroll({ view, layout }, lanes) {
  view.update({ top: clamp(Math.min(view.top, layout.lastTop) + lanes, 0, layout.lastTop) });
}

/**
 * What dragging from a place does, given where the pointer is.
 * @param {Scene} scene
 * @param {PointerEvent} start
 * @returns {(x: number, y: number) => void}
 */
function dragFrom({ view, layout }, { offsetX, offsetY, shiftKey }) {
  const { from, to } = view;
  const height = layout.bottom - TOP;
  if (offsetX < LEFT) {
    return (_, y) => view.update({ top: clamp((y - TOP) / height, 0, 1) * layout.lastTop });
  }
  if (shiftKey || offsetY < TOP) {
    return (x) => {
      const [first, last] = [offsetX, x]
        .map((at) => Math.round(clamp(layout.timeAt(at), from, to)))
        .sort((a, b) => a - b);
      view.update({ selection: first < last ? { from: first, to: last } : null });
    };
  }
  const top = Math.min(view.top, layout.lastTop);
  return (x, y) => {
    const shift = layout.timeAt(offsetX) - layout.timeAt(x);
    const lanes = ((offsetY - y) / height) * layout.bands.length;
    view.update({ from: from + shift, to: to + shift, top: clamp(top + lanes, 0, layout.lastTop) });
  };
}

/** @param {Scene} scene */
function followPointer(scene) {
  const { canvas, view } = scene;
  /** @type {{ start: PointerEvent, move: (x: number, y: number) => void, hasMoved: boolean } | null} */
  let drag = null;
  canvas.addEventListener("pointerdown", (start) => {
    if (start.button !== 0) return;
    drag = { start, move: dragFrom(scene, start), hasMoved: false };
    canvas.setPointerCapture(start.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const { offsetX: x, offsetY: y } = event;
    if (drag)
      drag.hasMoved ||=
        Math.hypot(event.clientX - drag.start.clientX, event.clientY - drag.start.clientY) > SLACK;
    if (drag?.hasMoved) drag.move(x, y);
    const tip = drag ? undefined : tipAt(scene, x, y);
    canvas.style.cursor = x < LEFT ? "default" : y < TOP || event.shiftKey ? "col-resize" : "grab";
    if (tip) showTip(event, tip);
    else hideTip();
  });
  canvas.addEventListener("pointerup", ({ offsetY }) => {
    if (drag && !drag.hasMoved && offsetY < TOP) view.update({ selection: null });
  });
  canvas.addEventListener("lostpointercapture", () => (drag = null));
  canvas.addEventListener("pointerleave", hideTip);
  canvas.addEventListener("dblclick", ({ offsetX, offsetY }) => {
    hideTip();
    if (view.mode !== "heat" || offsetY < TOP)
      return view.zoom(1 / ZOOM_STEP ** 2, pivotAt(scene, offsetX));
    const { first } = rowAt(scene, offsetY);
    view.update({ mode: laneMode(scene.timeline), top: first - 2, marked: first });
  });
}

/** @type {(scene: Scene, x: number) => number} */
const pivotAt = ({ layout }, x) => clamp((x - LEFT) / layout.width, 0, 1);

/**
 * The wheel scrolls the page until the timeline has the focus.
 * @param {Scene} scene
 */
function followWheel(scene) {
  const { canvas, view } = scene;
  /** @param {WheelEvent} event */
  const turn = (event) => {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    const isSideways = Math.abs(across) > Math.abs(down);
    if (document.activeElement !== canvas && !event.ctrlKey && !isSideways) return;
    event.preventDefault();
    hideTip();
    if (event.shiftKey || event.offsetX < LEFT)
      scroll(scene, Math.sign(down || across) * Math.ceil(Math.abs(down || across) / 40));
    else if (isSideways) view.pan(across / scene.layout.width);
    else view.zoom(ZOOM_STEP ** clamp(down / 200, -1, 1), pivotAt(scene, event.offsetX));
  };
  canvas.addEventListener("wheel", turn, { passive: false });
}

/**
 * @param {Scene} scene
 * @param {{ step: (sign: 1 | -1) => void, focus: () => void }} search
 */
export function followInput(scene, search) {
  const { canvas, view } = scene;
  const page = () => Math.max(scene.layout.bands.length - 1, 1);
  /** @type {Record<string, () => void>} */
  const keys = {
    "+": () => view.zoom(1 / ZOOM_STEP),
    "=": () => view.zoom(1 / ZOOM_STEP),
    "-": () => view.zoom(ZOOM_STEP),
    0: () => view.showAll(),
    ArrowLeft: () => view.pan(-PAN_STEP),
    ArrowRight: () => view.pan(PAN_STEP),
    ArrowUp: () => scroll(scene, -1),
    ArrowDown: () => scroll(scene, 1),
    PageUp: () => scroll(scene, -page()),
    PageDown: () => scroll(scene, page()),
    s: () => view.update({ selection: { from: Math.round(view.from), to: Math.round(view.to) } }),
    z: () => view.update({ ...view.selection }),
    "/": search.focus,
    n: () => search.step(1),
    p: () => search.step(-1),
    Escape: () => view.update({ selection: null, found: null, marked: -1 }),
  };
  canvas.addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, key)) return;
    event.preventDefault();
    hideTip();
    keys[key]();
  });
  followPointer(scene);
  followWheel(scene);
}
