// The parts that all sections are made of.

import { element } from "purlin/core/dom.js";

/** @import { Page } from "purlin/core/data.js" */
/** @import { Child } from "purlin/core/dom.js" */

/**
 * @typedef {object} Section
 * @property {string} id
 * @property {string} title
 * @property {string} question what it answers
 * @property {(body: HTMLElement, page: Page) => void} fill `body` is in the document already
 */

/**
 * A box with a title.
 * @param {string} title
 * @param {Child} note what it shows, in a few words
 * @param {...Child} children
 */
export function card(title, note, ...children) {
  const heading = element("header", {}, element("h3", {}, title), note && element("p", {}, note));
  return element("article", { class: "card" }, heading, ...children);
}

/**
 * Cards side by side, where there is room.
 * @param {...Child} cards
 */
export function columns(...cards) {
  return element("div", { class: "columns" }, ...cards);
}

/**
 * Stands in for what was not recorded.
 * @param {string} why
 * @param {string} [command] one that records it
 */
export function nothing(why, command) {
  return element("p", { class: "nothing" }, why, command && [" ", element("code", {}, command)]);
}

/**
 * Buttons of which one is pressed.
 * @template Value
 * @param {string} label
 * @param {[Value, string][]} options each with its text
 * @param {Value} first
 * @param {(value: Value) => void} choose
 */
export function choice(label, options, first, choose) {
  const buttons = options.map(([value, text]) => {
    const click = () => {
      for (const other of buttons) other.ariaPressed = String(other === button);
      choose(value);
    };
    const attributes = { type: "button", "aria-pressed": String(value === first), click };
    const button = element("button", attributes, text);
    return button;
  });
  return element("div", { class: "choice", role: "group", "aria-label": label }, buttons);
}

/**
 * @param {[string, string][]} entries each with its text and its CSS background
 */
export function legend(entries) {
  const items = entries.map(([text, paint]) =>
    element("li", {}, element("span", { class: "swatch", style: `background: ${paint}` }), text),
  );
  return element("ul", { class: "legend" }, items);
}
