// The findings, each with the way to its place in the timeline and the source.

import { sourceLink } from "purlin/code/source.js";
import { element } from "purlin/core/dom.js";
import { card } from "purlin/core/section.js";
import { counted, duration } from "purlin/core/units.js";
import { findingLink } from "purlin/timeline/links.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Page } from "purlin/core/data.js" */

const FIRST = 3;

/** @param {string} text with commands between backquotes */
const withCode = (text) =>
  text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));

/**
 * @param {Page} page
 * @param {Row} finding
 */
function item(page, finding) {
  const lines = (/** @type {string} */ text) =>
    text.split("\n").map((line) => element("p", {}, withCode(line)));
  const links = [
    findingLink(page, finding),
    finding.file && sourceLink(finding.file, finding.line),
  ];
  return element(
    "li",
    { "data-kind": finding.kind },
    element("div", { class: "gain" }, element("strong", {}, duration(finding.gain_s)), "to gain"),
    element(
      "div",
      {},
      element("p", { class: "claim" }, finding.text),
      element("div", { class: "note" }, lines(finding.evidence)),
      element("p", {}, "→ ", withCode(finding.next_step)),
      element("p", { class: "tools" }, links),
    ),
  );
}

/**
 * @param {Page} page
 * @param {Row[]} findings
 * @param {boolean} isTraced
 */
export function findingsCard(page, findings, isTraced) {
  if (findings.length === 0) {
    const hint = !isTraced && [
      " More can be found with ",
      element("code", {}, "purlin run --trace"),
      ".",
    ];
    return card(
      "No findings",
      null,
      element("p", {}, "No known fault takes both 5% of the run and 50 ms.", hint),
    );
  }
  /** @param {Row[]} some */
  const list = (some) =>
    element(
      "ol",
      { class: "findings" },
      some.map((one) => item(page, one)),
    );
  const rest = findings.slice(FIRST);
  const more = element("details", {}, element("summary", {}, `${rest.length} more`), list(rest));
  const title = counted(findings.length, "finding");
  return card(
    title,
    "by the time that they could save",
    list(findings.slice(0, FIRST)),
    rest.length > 0 && more,
  );
}
