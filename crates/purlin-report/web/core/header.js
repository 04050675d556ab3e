// The bar at the top: what ran, and the way to each section.

import { element } from "purlin/core/dom.js";
import { link } from "purlin/core/place.js";
import { themeButton } from "purlin/core/theme.js";

/** @import { Page } from "purlin/core/data.js" */
/** @import { Section } from "purlin/core/section.js" */

/**
 * @param {Page} page
 * @param {Section[]} sections
 */
export function header(page, sections) {
  const links = sections.map(({ id, title }) => link({ section: id }, title));
  const markCurrent = () => {
    const tops = sections.map(({ id }) => document.getElementById(id)?.getBoundingClientRect().top);
    const current = tops.findLastIndex((top = 0) => top < innerHeight / 3);
    links.forEach((one, at) => (one.ariaCurrent = at === Math.max(current, 0) ? "true" : null));
  };
  addEventListener("scroll", markCurrent, { passive: true });
  requestAnimationFrame(markCurrent);
  return element(
    "header",
    { class: "top" },
    element("span", { class: "brand" }, "Purlin"),
    element("h1", { title: page.title }, page.title),
    element("nav", { "aria-label": "Sections" }, links),
    themeButton(),
  );
}
