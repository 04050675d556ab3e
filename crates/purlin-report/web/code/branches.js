// A tree of functions, from rows that come each before its callees.

import { rowsOf } from "purlin/core/data.js";

/** @import { Packed } from "purlin/core/data.js" */

/**
 * @typedef {object} Branch
 * @property {string} name
 * @property {number} depth the root has -1
 * @property {import("purlin/core/categories.js").Category} category
 * @property {number | null} inclusive_s null if its calls were only counted
 * @property {number | null} own_s
 * @property {number | null} count samples or calls
 * @property {number} weight its time, or else that of its callees
 * @property {Branch | null} caller
 * @property {Branch[]} callees
 */

/**
 * @param {Packed} packed
 * @returns {Branch}
 */
export function treeOf(packed) {
  /** @type {Branch} */
  const root = {
    name: "All",
    depth: -1,
    category: "other",
    inclusive_s: null,
    own_s: null,
    count: null,
    weight: 0,
    caller: null,
    callees: [],
  };
  /** @type {Branch[]} */
  const branches = rowsOf(packed);
  const open = [root];
  for (const branch of branches) {
    Object.assign(branch, { caller: open[branch.depth], callees: [] });
    open[branch.depth].callees.push(branch);
    open[branch.depth + 1] = branch;
  }
  for (const branch of [root, ...branches].reverse()) {
    const below = branch.callees.reduce((sum, callee) => sum + callee.weight, 0);
    branch.weight = Math.max(branch.inclusive_s ?? 0, below);
  }
  root.inclusive_s = root.weight;
  return root;
}
