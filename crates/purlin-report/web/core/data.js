// The page's data, as `src/html` writes it.

/**
 * Rows of one of Purlin's tables. `omitted` more were left out, to keep the file small.
 * @typedef {{ columns: string[], rows: unknown[][], omitted: number }} Packed
 */

/**
 * Each section has a part of its own, which is null if the run has nothing for it.
 * @typedef {object} Page
 * @property {string} version
 * @property {string} title the program's command
 * @property {string} directory the run, as a word for a shell
 * @property {boolean} isServed whether `purlin view` is there to give more detail
 * @property {unknown} overview
 * @property {unknown} timeline
 * @property {unknown} waits
 * @property {unknown} mpi
 * @property {unknown} code
 * @property {unknown} roofline
 * @property {unknown} memory
 * @property {unknown} changes
 * @property {unknown} sources
 */

/** @returns {Promise<Page>} */
export async function readPage() {
  const [page, timeline] = await Promise.all([unpack("page"), unpack("timeline")]);
  return { ...page, timeline };
}

/** @param {string} name */
function unpack(name) {
  const carrier = document.getElementById(`${name}-data`);
  const bytes = fromBase64(carrier?.textContent ?? "");
  carrier?.remove();
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/** @param {string} encoded */
export function fromBase64(encoded) {
  const text = atob(encoded);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/**
 * @template Row
 * @param {Packed} table
 * @returns {Row[]} an object for each row, whose keys are the columns
 */
export function rowsOf({ columns, rows }) {
  return rows.map(
    (row) => /** @type {Row} */ (Object.fromEntries(columns.map((name, at) => [name, row[at]]))),
  );
}
