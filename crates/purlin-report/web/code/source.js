// Links to the program's source text.

import { element } from "purlin/core/dom.js";
import { position } from "purlin/core/units.js";

/**
 * `solver.c:11`: a link to that line in its context, if the page has the text.
 * @param {string | null | undefined} file
 * @param {number | null | undefined} line
 */
export function sourceLink(file, line) {
  return element("span", { title: file }, position(file, line));
}
