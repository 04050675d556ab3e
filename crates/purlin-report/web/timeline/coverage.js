// How much of each column of pixels a row's spans cover, and which of them most.

import { firstFrom } from "purlin/timeline/decode.js";

/** @import { Spans } from "purlin/timeline/decode.js" */
/** @import { Range } from "purlin/timeline/view.js" */

/** A span of so many columns takes whole ones, and one of twice as many gets an edge. */
const SOLID = 3;

export class Coverage {
  /** @param {number} width */
  constructor(width) {
    this.width = width;
    this.share = new Float32Array(width);
    this.name = new Int32Array(width);
    this.isEdge = new Uint8Array(width);
    this.greatest = new Float32Array(width);
  }

  /**
   * Says whether any span is in the range.
   * @param {Spans} row
   * @param {Range} range
   */
  measure({ start, end, name, spans, idle, length }, { from, to }) {
    const first = firstFrom(end, from);
    if (!(start[first] <= to)) return false;
    const { width, share, greatest, isEdge, name: names } = this;
    for (const array of [share, greatest, isEdge]) array.fill(0);
    const scale = width / (to - from);
    for (let at = first; at < start.length && start[at] <= to; at++) {
      let left = Math.max((start[at] - from) * scale, 0);
      let right = Math.min((end[at] - from) * scale, width);
      const density = idle[at] === 0 ? 1 : 1 - idle[at] / length[at];
      if (spans[at] === 1 && right - left >= SOLID) {
        left = Math.round(left);
        right = Math.round(right);
        if (right - left >= 2 * SOLID && right < width) isEdge[right - 1] = 1;
      }
      const last = Math.min(Math.max(Math.ceil(right) - 1, Math.floor(left)), width - 1);
      for (let x = Math.floor(left); x <= last; x++) {
        // Even a call that took no time has been there.
        const part = Math.max((Math.min(right, x + 1) - Math.max(left, x)) * density, 1e-6);
        share[x] += part;
        if (part > greatest[x]) {
          greatest[x] = part;
          names[x] = name[at];
        }
      }
    }
    return true;
  }
}
