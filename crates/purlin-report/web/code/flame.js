// A flame graph that hangs from its root. A click or Enter widens a function.

import { shadeOf } from "purlin/core/categories.js";
import { element, replace } from "purlin/core/dom.js";
import { hideTip, withTip } from "purlin/core/tooltip.js";
import { count, duration, fitted, percent } from "purlin/core/units.js";

/** @import { Branch } from "purlin/code/branches.js" */

const ROW = 20;
/** Those that the whole width has room for, at 1280 pixels. */
const LETTERS = 160;
/** Narrower functions are not drawn. */
const LEAST_SHARE = 0.002;

/**
 * @param {Branch} root
 * @param {string} counts the title of its branches' counts
 */
export function flameGraph(root, counts) {
  const label = "Flame graph. The arrow keys move, and Enter widens a function.";
  const graph = element("div", { class: "flame", role: "group", "aria-label": label });
  /** @type {Map<Branch, HTMLElement>} */
  const boxes = new Map();

  /** @type {(branch: Branch, event: KeyboardEvent) => void} */
  const move = (branch, event) => {
    const siblings = branch.caller?.callees ?? [];
    const at = siblings.indexOf(branch);
    const below = branch.callees.find((callee) => boxes.has(callee));
    const ways = {
      ArrowUp: branch.caller,
      ArrowDown: below,
      ArrowLeft: siblings[at - 1],
      ArrowRight: siblings[at + 1],
    };
    if (!(event.key in ways)) return;
    event.preventDefault();
    boxes.get(ways[/** @type {keyof ways} */ (event.key)] ?? branch)?.focus();
  };

  /** @type {(branch: Branch, left: number, width: number) => void} */
  const add = (branch, left, width) => {
    const shade = `color-mix(in srgb, var(--${branch.category}) ${55 + 40 * shadeOf(branch.name)}%, white)`;
    const style = `left: ${100 * left}%; width: ${100 * width}%; top: ${ROW * (branch.depth + 1)}px; background: ${shade}`;
    const click = () => {
      show(branch);
      boxes.get(branch)?.focus({ preventScroll: true });
    };
    const attributes = { type: "button", style, tabindex: -1, "aria-label": branch.name, click };
    const box = element(
      "button",
      attributes,
      width > 0.025 && fitted(branch.name, Math.floor(width * LETTERS)),
    );
    box.addEventListener("keydown", (event) => move(branch, event));
    /** @type {[string, string][]} */
    const facts = [
      ["With callees", `${duration(branch.inclusive_s)}, ${percent(branch.weight / root.weight)}`],
      ["Own", branch.own_s === null ? "" : duration(branch.own_s)],
      [counts, branch.count === null ? "" : count(branch.count)],
    ];
    boxes.set(
      branch,
      withTip(box, () => ({ title: branch.name, facts })),
    );
  };

  /** @param {Branch} widest */
  function show(widest) {
    hideTip();
    boxes.clear();
    for (let above = widest.caller; above; above = above.caller) add(above, 0, 1);
    const waiting = [{ branch: widest, left: 0 }];
    let deepest = 0;
    for (const { branch, left: start } of waiting) {
      let left = start;
      add(branch, left, branch.weight / widest.weight);
      deepest = Math.max(deepest, branch.depth);
      for (const callee of branch.callees) {
        if (callee.weight >= LEAST_SHARE * widest.weight) waiting.push({ branch: callee, left });
        left += callee.weight / widest.weight;
      }
    }
    boxes.get(widest)?.setAttribute("tabindex", "0");
    replace(
      graph,
      element("div", { style: `height: ${ROW * (deepest + 2)}px` }, [...boxes.values()]),
    );
  }

  show(root);
  return graph;
}
