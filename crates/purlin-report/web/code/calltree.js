// A call tree whose branches open and close. The heavy ones are open at first.

import { element, replace } from "purlin/core/dom.js";
import { count, duration, percent } from "purlin/core/units.js";

/** @import { Branch } from "purlin/code/branches.js" */

const HEAVY = 0.25;
/** Lighter callees wait for a click. */
const LIGHT = 0.01;

/**
 * @param {Branch} root
 * @param {string} counts the title of its branches' counts
 */
export function callTree(root, counts) {
  const body = element("tbody");
  /**
   * The branches that are open, each with whether its light callees show too.
   * @type {Map<Branch, boolean>}
   */
  const open = new Map([[root, false]]);
  for (const [branch] of open) {
    branch.callees
      .filter(({ weight }) => weight >= HEAVY * root.weight)
      .forEach((it) => open.set(it, false));
  }
  /** @type {Map<Branch, HTMLElement>} */
  const toggles = new Map();

  /** @param {number} depth */
  const indent = (depth) => `padding-left: ${8 + 14 * Math.min(depth, 30)}px`;

  /** @param {Branch} branch */
  function row(branch) {
    const click = () => {
      if (!open.delete(branch)) open.set(branch, false);
      draw(branch);
    };
    const attributes = { type: "button", "aria-expanded": String(open.has(branch)), click };
    const name =
      branch.callees.length > 0
        ? element("button", attributes, branch.name)
        : element("span", {}, branch.name);
    toggles.set(branch, name);
    const share = branch.weight / root.weight;
    return element(
      "tr",
      {},
      element("td", { class: "name", title: branch.name, style: indent(branch.depth) }, name),
      element(
        "td",
        { class: "figure", style: `--bar: ${100 * share}%` },
        percent(branch.inclusive_s && share),
      ),
      [duration(branch.inclusive_s), duration(branch.own_s), count(branch.count)].map((text) =>
        element("td", { class: "figure" }, text),
      ),
    );
  }

  /**
   * @param {Branch} caller
   * @returns {HTMLElement[]}
   */
  function rowsBelow(caller) {
    if (!open.has(caller)) return [];
    const heavy = caller.callees.filter(
      ({ weight }, at) => at === 0 || weight >= LIGHT * root.weight,
    );
    const left = caller.callees.length - heavy.length;
    const shown = open.get(caller) || left < 2 ? caller.callees : heavy;
    const rows = shown.flatMap((callee) => [row(callee), ...rowsBelow(callee)]);
    const click = () => {
      open.set(caller, true);
      draw(caller.callees[heavy.length]);
    };
    const more = element("button", { type: "button", class: "note", click }, `${count(left)} more`);
    const cell = element("td", { colspan: 5, style: indent(caller.depth + 1) }, more);
    return shown.length < caller.callees.length ? [...rows, element("tr", {}, cell)] : rows;
  }

  /** @param {Branch} focused */
  function draw(focused) {
    replace(body, rowsBelow(root));
    toggles.get(focused)?.focus({ preventScroll: true });
  }

  draw(root);
  const heads = ["Function", "Share", "With callees", "Own", counts].map((title, at) =>
    element("th", { scope: "col", class: at > 0 && "figure" }, title),
  );
  const grid = element(
    "table",
    { "aria-label": "Call tree" },
    element("thead", {}, element("tr", {}, heads)),
    body,
  );
  return element(
    "div",
    { class: "table tree", "data-table": "calltree" },
    element("div", { class: "scrolls" }, grid),
  );
}
