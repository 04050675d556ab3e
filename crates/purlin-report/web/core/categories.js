// The kinds of time, which have the same colours in all pictures.

/** @typedef {"compute" | "mpi" | "waiting" | "openmp" | "io" | "other"} Category */

/** @type {Record<Category, string>} */
export const TITLES = {
  compute: "Compute",
  mpi: "MPI",
  waiting: "Waiting",
  openmp: "OpenMP",
  io: "I/O",
  other: "Other",
};

/**
 * As a CSS background.
 * @param {Category} category
 */
export const paint = (category) =>
  category === "waiting" ? "var(--hatch), var(--waiting)" : `var(--${category})`;

/**
 * A number from 0 to 1 that is always the same for a name, to tell neighbours apart by their shade.
 * @param {string} name
 */
export function shadeOf(name) {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x9e3779b1);
  return (hash >>> 16) / 0xffff;
}
