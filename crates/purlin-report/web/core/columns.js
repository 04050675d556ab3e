// Columns that many tables have.

import { sourceLink } from "purlin/code/source.js";
import { element } from "purlin/core/dom.js";
import { MISSING, position, who } from "purlin/core/units.js";

/** @import { Column } from "purlin/core/table.js" */
/** @import { Format } from "purlin/core/units.js" */

/** @typedef {Record<string, any>} Row one of `purlin table`, by the names of its columns */

/**
 * @param {string} title
 * @param {string} key
 * @param {Format} format
 * @param {string} [hint]
 * @returns {Column<Row>}
 */
export const figure = (title, key, format, hint) => ({
  title,
  value: (row) => row[key],
  format,
  hint,
});

/**
 * A figure with a bar behind it, which is full for the greatest of the rows.
 * @param {Column<Row>} column
 * @param {Row[]} rows
 * @returns {Column<Row>}
 */
export function withBar(column, rows) {
  const most = rows.reduce((most, row) => Math.max(most, Number(column.value(row))), 0);
  return { ...column, bar: (row) => Number(column.value(row)) / most };
}

/**
 * @param {string} title
 * @param {string} key
 * @returns {Column<Row>}
 */
export const words = (title, key) => ({ title, value: (row) => row[key] });

/**
 * A name from the program.
 * @param {string} title
 * @param {string} key
 * @returns {Column<Row>}
 */
export const named = (title, key) => ({ ...words(title, key), isCode: true });

/**
 * A file's path, which loses its start if it is long.
 * @param {string} title
 * @param {string} key
 * @returns {Column<Row>}
 */
export const path = (title, key) => ({
  ...named(title, key),
  show: (row) => element("div", { class: "path" }, element("bdi", { dir: "ltr" }, row[key])),
});

/** @type {Column<Row>} */
export const WHERE = {
  title: "Where",
  value: (row) => position(row.file ?? row.module, row.line) || null,
  show: (row) =>
    row.file ? sourceLink(row.file, row.line) : position(row.module, null) || MISSING,
};

/** @type {Column<Row>} */
export const WHO = {
  title: "Who",
  value: ({ rank, process, thread }) =>
    who({ rank, process }) + (thread ? `, thread ${thread}` : ""),
};
