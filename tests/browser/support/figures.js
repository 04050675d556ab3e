// Reads figures back from the page's text, to compare them with `purlin table`.

import assert from "node:assert/strict";

const UNITS = { "": 1, s: 1, ms: 1e-3, µs: 1e-6, ns: 1e-9, "%": 0.01, B: 1 };
for (const [index, prefix] of [..."kMGT"].entries()) {
  UNITS[prefix] = UNITS[`${prefix}B`] = 1000 ** (index + 1);
}

/** Fails unless `text` is `value`, rounded to the digits that it shows. */
export function assertShows(text, value) {
  if (value === null) return assert.equal(text, "–");
  const [, below, whole, decimals = "", unit] =
    /^(<?)([-+]?[\d,]+)(?:\.(\d+))? ?(\S*)$/.exec(text.trim()) ?? [];
  assert(unit in UNITS, `"${text}" is no figure`);
  const shown = Number(`${whole.replaceAll(",", "")}.${decimals}`) * UNITS[unit];
  const step = 10 ** -decimals.length * UNITS[unit];
  const isRight = below ? value > 0 && value < shown : Math.abs(shown - value) <= 0.5001 * step;
  assert(isRight, `the page shows ${text} for ${value}`);
}

/** The visible rows of one of the page's tables, each an object whose keys are the titles. */
export function shownRows(page, name) {
  return page.locator(`[data-table="${name}"] table`).evaluate((table) => {
    const [titles, ...rows] = [...table.rows].map((row) =>
      [...row.cells].map((cell) => cell.textContent),
    );
    return rows.map((row) => Object.fromEntries(row.map((text, at) => [titles[at], text])));
  });
}
