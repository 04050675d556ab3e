// A table that sorts and filters, and shows its first rows until more are asked for.

import { element, replace } from "purlin/core/dom.js";
import { MISSING, count, counted } from "purlin/core/units.js";

/** @import { Child } from "purlin/core/dom.js" */
/** @import { Format } from "purlin/core/units.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | number | null | undefined} value it sorts and filters by this
 * @property {Format} [format] makes it a column of figures
 * @property {(row: Row) => Child} [show] in place of the value
 * @property {(row: Row) => number | null} [bar] from 0 to 1, drawn behind the figure
 * @property {string} [hint] what it means
 * @property {boolean} [isCode] names from the program, which are cut if they are long
 */

const FIRST_ROWS = 10;
const GROWTH = 5;

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function cell(column, row) {
  const value = column.value(row);
  const text = column.format ? column.format(/** @type {number} */ (value)) : (value ?? MISSING);
  const share = column.bar?.(row);
  const attributes = {
    class: column.format ? "figure" : column.isCode && "name",
    title: column.isCode && value,
    style: share ? `--bar: ${(100 * Math.min(share, 1)).toFixed(1)}%` : null,
  };
  return element("td", attributes, column.show ? column.show(row) : text);
}

/**
 * Missing values come last, in either direction.
 * @template Row
 * @param {Column<Row>} column
 * @param {number} sign
 * @returns {(a: Row, b: Row) => number}
 */
const order = (column, sign) => (a, b) => {
  const [left, right] = [column.value(a) ?? null, column.value(b) ?? null];
  if (left === null || right === null) return Number(left === null) - Number(right === null);
  if (typeof left === "number" && typeof right === "number") return sign * (left - right);
  return sign * String(left).localeCompare(String(right), "en", { numeric: true });
};

/**
 * @template Row
 * @param {string} name for screen readers and tests; that of `purlin table`, if it has one
 * @param {Column<Row>[]} allColumns those without any value are left out
 * @param {Row[]} rows in the order in which they are first shown
 * @param {{ omitted?: number, shown?: number }} [options] rows that the file lacks; rows at first
 */
export function table(name, allColumns, rows, { omitted = 0, shown = FIRST_ROWS } = {}) {
  const columns = allColumns.filter(({ value }) =>
    rows.some((row) => (value(row) ?? null) !== null),
  );
  let [sorted, sought, limit] = [rows, "", shown];
  const body = element("tbody");
  const status = element("span", { role: "status" });
  const more = element("button", { type: "button", click: showMore }, "Show more");

  /** @param {Row} row */
  const matches = (row) =>
    columns.some(({ value }) =>
      String(value(row) ?? "")
        .toLowerCase()
        .includes(sought),
    );

  function draw() {
    const kept = sought ? sorted.filter(matches) : sorted;
    const cells = kept.slice(0, limit).map((row) => columns.map((column) => cell(column, row)));
    replace(body, ...cells.map((row) => element("tr", {}, row)));
    more.hidden = kept.length <= limit;
    const all = counted(rows.length, "row");
    status.textContent = cells.length < rows.length ? `${count(cells.length)} of ${all}` : all;
    if (omitted) status.textContent += `; purlin table has ${count(omitted)} more`;
  }

  function showMore() {
    limit *= GROWTH;
    draw();
  }

  const heads = columns.map((column) => {
    const click = () => {
      const falls = head.ariaSort ? head.ariaSort === "ascending" : Boolean(column.format);
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = falls ? "descending" : "ascending";
      sorted = rows.toSorted(order(column, falls ? -1 : 1));
      draw();
    };
    const button = element("button", { type: "button", title: column.hint, click }, column.title);
    const head = element("th", { scope: "col", class: column.format && "figure" }, button);
    return head;
  });

  const input = () => {
    sought = filter.value.trim().toLowerCase();
    draw();
  };
  const label = `Filter ${name}`;
  const filter = element("input", { type: "search", placeholder: "Filter", "aria-label": label });
  filter.addEventListener("input", input);
  draw();
  const head = element("thead", {}, element("tr", {}, heads));
  return element(
    "div",
    { class: "table", "data-table": name },
    element("div", { class: "scrolls" }, element("table", { "aria-label": name }, head, body)),
    (rows.length > 3 || omitted > 0) && element("div", { class: "tools" }, filter, status, more),
  );
}
