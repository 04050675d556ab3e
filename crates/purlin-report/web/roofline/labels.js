// Places for labels where they cover no other.

/** @typedef {{ x: number, y: number, width: number, height: number }} Area by its centre */

const LINE = 14;
const LETTER = 6.6;

/** @param {string} text */
export const widthOf = (text) => LETTER * text.length;

export class Board {
  /** @param {Area} bounds */
  constructor(bounds) {
    this.bounds = bounds;
    /** @type {Area[]} */
    this.taken = [];
  }

  /**
   * Takes the first of these centres at which a text is free, if any.
   * @param {string} text
   * @param {{ x: number, y: number }[]} centres
   */
  place(text, centres) {
    const { bounds, taken } = this;
    const areas = centres.map((centre) => ({ ...centre, width: widthOf(text), height: LINE }));
    /** @type {(a: Area, b: Area, sign: number) => boolean} */
    const isNear = (a, b, sign) =>
      2 * Math.abs(a.x - b.x) < b.width + sign * a.width &&
      2 * Math.abs(a.y - b.y) < b.height + sign * a.height;
    const free = areas.find(
      (area) => isNear(area, bounds, -1) && !taken.some((other) => isNear(area, other, 1)),
    );
    if (free) taken.push(free);
    return free;
  }

  /**
   * Takes a place beside a dot.
   * @param {string} text
   * @param {{ x: number, y: number }} dot
   * @param {number} radius
   */
  beside(text, { x, y }, radius) {
    const [aside, apart] = [radius + 5 + widthOf(text) / 2, radius + 2 + LINE / 2];
    const ways = [
      [aside, 0],
      [0, apart],
      [-aside, 0],
      [0, -apart],
      [aside, LINE],
      [aside, -LINE],
      [-aside, LINE],
    ];
    return this.place(
      text,
      ways.map(([right, down]) => ({ x: x + right, y: y + down })),
    );
  }
}
