// Builds the page from the data that it carries.

import { changes } from "purlin/changes/section.js";
import { code } from "purlin/code/section.js";
import { openSources } from "purlin/code/source.js";
import { readPage } from "purlin/core/data.js";
import { element } from "purlin/core/dom.js";
import { header } from "purlin/core/header.js";
import { followPlace } from "purlin/core/place.js";
import { memory } from "purlin/memory/section.js";
import { mpi } from "purlin/mpi/section.js";
import { overview } from "purlin/overview/section.js";
import { roofline } from "purlin/roofline/section.js";
import { timeline } from "purlin/timeline/section.js";

/** @import { Page } from "purlin/core/data.js" */
/** @import { Section } from "purlin/core/section.js" */

/**
 * @param {Section} section
 * @param {Page} page
 * @param {HTMLElement} main
 */
function addSection(section, page, main) {
  const title = element("h2", { id: `${section.id}-title` }, section.title);
  const attributes = { id: section.id, "aria-labelledby": title.id, tabindex: -1 };
  const heading = element("header", {}, title, element("p", {}, section.question));
  const body = main.appendChild(element("section", attributes, heading));
  try {
    section.fill(body, page);
  } catch (error) {
    // The other sections are still good.
    body.append(element("p", { class: "alarm" }, `This section cannot be shown: ${error}`));
    reportError(error);
  }
}

const page = await readPage();
openSources(page);
const ofRun = [overview, timeline, mpi, code, roofline, memory];
const sections = page.changes ? [changes, ...ofRun] : ofRun;
const main = element("main");
const footer = element("footer", {}, `Purlin ${page.version} · ${page.directory}`);
document.title = `${page.title} · Purlin`;
document.body.replaceChildren(header(page, sections), main, footer);
for (const section of sections) addSection(section, page, main);
followPlace();
document.documentElement.dataset.ready = "true";
