// Links from other sections into the timeline.

/**
 * What a finding is about: the columns of the table `findings`.
 * @typedef {object} Subject
 * @property {string} kind
 * @property {number} job
 * @property {number | null} rank
 * @property {string | null} function
 * @property {string | null} file
 * @property {number | null} line
 */

/**
 * A link to where the finding shows best; null if the page has no timeline.
 * @param {import("purlin/core/data.js").Page} page
 * @param {Subject} finding
 * @returns {HTMLElement | null}
 */
export function findingLink(page, finding) {
  return page && finding && null;
}
