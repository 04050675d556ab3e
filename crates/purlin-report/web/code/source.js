// The program's source text, and links to it.

import { rowsOf } from "purlin/core/data.js";
import { element, replace } from "purlin/core/dom.js";
import { link, onPlace, remember } from "purlin/core/place.js";
import { percent, position } from "purlin/core/units.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Packed, Page } from "purlin/core/data.js" */

/** @typedef {{ isNewer: boolean, lines: Record<number, string> }} File only some of its lines */

/** @type {Map<string, File>} */
let files = new Map();
/**
 * By file and line, its part of a job's sampled time.
 * @type {Map<string, number>}
 */
const shares = new Map();

/**
 * @param {string | null | undefined} file
 * @param {number | null | undefined} line
 */
export const hasText = (file, line) => files.get(file ?? "")?.lines[line ?? 0] !== undefined;

/**
 * `solver.c:11`: a link to that line in its context, if the page has the text.
 * @param {string | null | undefined} file
 * @param {number | null | undefined} line
 */
export function sourceLink(file, line) {
  const text = element("span", { title: file }, position(file, line));
  return hasText(file, line) ? link({ section: null, file, line }, text) : text;
}

/**
 * The lines around one that the page has, with their shares of the sampled time.
 * @param {string} path
 * @param {number} line
 * @param {number} context
 */
export function excerpt(path, line, context) {
  const { isNewer, lines } = /** @type {File} */ (files.get(path));
  let [first, last] = [line, line];
  while (first > line - context && first - 1 in lines) first--;
  while (last < line + context && last + 1 in lines) last++;
  const rows = Array.from({ length: last - first + 1 }, (_, at) => {
    const share = shares.get(`${path}:${first + at}`);
    return element(
      "tr",
      { "aria-current": first + at === line && "true" },
      element("td", { style: share && `--bar: ${100 * share}%` }, share && percent(share)),
      element("td", {}, first + at),
      element("td", {}, lines[first + at]),
    );
  });
  const hasShares = rows.some((row) => row.firstChild?.textContent);
  const titles = [hasShares ? "Of sampled time" : "", "Line", ""];
  const head = element(
    "tr",
    {},
    titles.map((title) => element("th", { scope: "col" }, title)),
  );
  const doubt = "This file has changed since the run began, so its lines may have moved.";
  return [
    isNewer && element("p", { class: "alarm" }, doubt),
    element(
      "div",
      { class: "excerpt" },
      element("table", { "aria-label": position(path, line) }, element("thead", {}, head), rows),
    ),
  ];
}

/**
 * From now on, a place with a file and a line shows that above the page.
 * @param {Page} page
 */
export function openSources(page) {
  files = new Map(Object.entries(page.sources ?? {}));
  /** @type {Row[]} */
  const lines = rowsOf(/** @type {{ lines: Packed }} */ (page.code).lines);
  for (const { file, line, share, job } of lines) {
    const key = `${file}:${line}`;
    if (job === lines[0].job) shares.set(key, (shares.get(key) ?? 0) + share);
  }
  const dialog = element("dialog", { "aria-label": "Source" });
  dialog.addEventListener("close", () => dialog.open || remember({ file: null, line: null }));
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  onPlace((place) => {
    const [path, line] = [place.get("file") ?? "", Number(place.get("line"))];
    if (!hasText(path, line)) return dialog.close();
    const close = element(
      "button",
      { type: "button", class: "apart", click: () => dialog.close() },
      "Close",
    );
    const title = element("div", { class: "tools" }, element("h3", {}, `${path}:${line}`), close);
    replace(dialog, element("div", { class: "card" }, title, excerpt(path, line, 20)));
    document.body.append(dialog);
    dialog.showModal();
    dialog.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  });
}
