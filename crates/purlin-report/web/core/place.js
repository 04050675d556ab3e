// What the reader is looking at, kept in the URL's fragment so that a link restores it.

import { element } from "purlin/core/dom.js";

/** @import { Child } from "purlin/core/dom.js" */

/** @typedef {Record<string, string | number | null | undefined>} Change null removes a key */

/** @type {((place: URLSearchParams) => void)[]} */
const listeners = [];

const current = () => new URLSearchParams(location.hash.slice(1));

/** @param {Change} change */
function changed(change) {
  const place = current();
  for (const [key, value] of Object.entries(change)) {
    if (value === null || value === undefined) place.delete(key);
    else place.set(key, String(value));
  }
  return `#${place}`;
}

function arrive() {
  const place = current();
  const section = document.getElementById(place.get("section") ?? "");
  section?.scrollIntoView();
  section?.focus({ preventScroll: true });
  for (const listener of listeners) listener(place);
}

/**
 * Calls `listener` when the page opens, and after each link and each step through the history.
 * The values are anybody's text.
 * @param {(place: URLSearchParams) => void} listener
 */
export function onPlace(listener) {
  listeners.push(listener);
}

/**
 * Notes a change that is already on the screen. Browsers limit how often this may happen.
 * @param {Change} change
 */
export function remember(change) {
  history.replaceState(null, "", changed(change));
}

/**
 * Goes elsewhere, so that the browser's Back returns. The key `section` scrolls to one.
 * @param {Change} change
 */
export function go(change) {
  history.pushState(null, "", changed(change));
  arrive();
}

/**
 * A link that calls {@link go}.
 * @param {Change} change
 * @param {...Child} children
 */
export function link(change, ...children) {
  /** @param {MouseEvent} event */
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(change);
  };
  return element("a", { href: changed(change), click }, ...children);
}

/** Shows the place in the URL, now and whenever it changes. */
export function followPlace() {
  addEventListener("popstate", arrive);
  arrive();
}
