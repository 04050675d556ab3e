// Light or dark, and the theme's colours for those who draw on a canvas.

import { element } from "purlin/core/dom.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

/** @type {(() => void)[]} */
const listeners = [];
/** @type {Map<string, string>} */
const known = new Map();

/** @param {boolean} wantsDark */
function apply(wantsDark) {
  root.dataset.theme = wantsDark ? "dark" : "light";
  known.clear();
  for (const listener of listeners) listener();
}

apply(prefersDark.matches);
prefersDark.addEventListener("change", () => apply(prefersDark.matches));

export const isDark = () => root.dataset.theme === "dark";

/** @param {() => void} listener called after the colours have changed */
export function onTheme(listener) {
  listeners.push(listener);
}

/** @param {string} name a variable of `theme.css`, without its dashes */
export function colour(name) {
  const value = known.get(name) ?? getComputedStyle(root).getPropertyValue(`--${name}`).trim();
  known.set(name, value);
  return value;
}

/** Changes between light and dark. */
export function themeButton() {
  const click = () => apply(!isDark());
  const label = "Change between light and dark";
  return element("button", { type: "button", class: "theme", "aria-label": label, click }, "◐");
}
