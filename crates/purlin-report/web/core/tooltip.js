// The one box that gives details of whatever is pointed at, or has the keyboard's focus.

import { element, replace } from "purlin/core/dom.js";

/** @typedef {{ title: string, facts: [string, string][] }} Tip a fact without a value is left out */

const GAP = 14;
const box = element("div", { id: "tooltip", role: "tooltip", hidden: true });

/**
 * @param {{ clientX: number, clientY: number }} at
 * @param {Tip} tip
 */
export function showTip({ clientX, clientY }, { title, facts }) {
  const known = facts.filter(([, value]) => value);
  const terms = known.map(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
  replace(box, element("strong", {}, title), element("dl", {}, ...terms));
  if (!box.isConnected) document.body.append(box);
  box.hidden = false;
  /** @type {(point: number, size: number, room: number) => string} */
  const beside = (point, size, room) =>
    `${Math.max(0, point + GAP + size <= room ? point + GAP : point - GAP - size)}px`;
  const { clientWidth, clientHeight } = document.documentElement;
  box.style.left = beside(clientX, box.offsetWidth, clientWidth);
  box.style.top = beside(clientY, box.offsetHeight, clientHeight);
}

export function hideTip() {
  box.hidden = true;
}

/**
 * @template {HTMLElement | SVGElement} Target
 * @param {Target} target
 * @param {() => Tip} tip
 * @returns {Target}
 */
export function withTip(target, tip) {
  target.addEventListener("pointermove", (at) => showTip(/** @type {PointerEvent} */ (at), tip()));
  target.addEventListener("focus", () => {
    const { right, bottom } = target.getBoundingClientRect();
    showTip({ clientX: right, clientY: bottom }, tip());
  });
  for (const ending of ["pointerleave", "blur"]) target.addEventListener(ending, hideTip);
  return target;
}

addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
addEventListener("wheel", hideTip, { passive: true });
