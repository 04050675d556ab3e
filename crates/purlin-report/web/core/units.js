// Figures as people read them, in the same form as in the terminal.

/** What stands in for a value that was not measured. */
export const MISSING = "–";

/** @typedef {(value: number | null | undefined) => string} Format */

/**
 * @param {(value: number) => string} format
 * @returns {Format}
 */
const orMissing = (format) => (value) =>
  value === null || value === undefined ? MISSING : format(value);

/** @param {number} value */
const threeDigits = (value) => value.toFixed(Number(value < 99.95) + Number(value < 9.995));

/** `1.23 s`, `45.6 ms`, `2h 05m`, from seconds. */
export const duration = orMissing((seconds) => {
  if (seconds >= 3599.5) {
    const minutes = Math.round(seconds / 60);
    return `${Math.floor(minutes / 60)}h ${String(minutes % 60).padStart(2, "0")}m`;
  }
  if (seconds === 0) return "0 s";
  if (seconds >= 0.9995) return `${threeDigits(seconds)} s`;
  if (seconds >= 0.9995e-3) return `${threeDigits(seconds * 1e3)} ms`;
  if (seconds >= 0.9995e-6) return `${threeDigits(seconds * 1e6)} µs`;
  return `${(seconds * 1e9).toFixed(0)} ns`;
});

/** `800`, `1.23 G`. */
export const quantity = orMissing((value) => {
  let prefix = "";
  for (const larger of "kMGTPEZ") {
    if (value >= 999.5) [value, prefix] = [value / 1e3, larger];
  }
  return prefix ? `${threeDigits(value)} ${prefix}` : String(Math.round(value));
});

/** `800 B`, `1.23 MB`, in powers of 1000. */
export const bytes = orMissing((value) => quantity(value) + (value < 999.5 ? " B" : "B"));

/** `0.125`, `12.3`, `1234`. */
export const ratio = orMissing((value) => {
  if (value === 0) return "0";
  if (value >= 0.9995) return threeDigits(value);
  return value >= 0.0005 ? value.toFixed(3) : "<0.001";
});

/** `1,234,567`: counts stay exact. */
export const count = orMissing((value) => value.toLocaleString("en-US"));

/** A share of 0 to 1 as `12.3%`. */
export const percent = orMissing((share) =>
  share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`,
);

/**
 * `1 rank`, `2 ranks`.
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/**
 * `Rank 3`, or `Process 0` outside MPI.
 * @param {{ rank: number | null, process: number }} row
 */
export const who = ({ rank, process }) => (rank === null ? `Process ${process}` : `Rank ${rank}`);

/**
 * `solve` for `solve(int) const`.
 * @param {string} name
 */
export function bare(name) {
  const end = name.search(/(?<!^|operator|::|[ <])\(/);
  return end > 0 ? name.slice(0, end) : name;
}

/**
 * As much of a function's name as there is room for. Its end tells most.
 * @param {string} name
 * @param {number} room in letters
 */
export function fitted(name, room) {
  let rest = bare(name);
  while (rest.length > room && /^(\w+::|MPI_)/.test(rest)) rest = rest.replace(/^(\w+::|MPI_)/, "");
  return rest.length <= room ? rest : `${rest.slice(0, Math.max(room - 1, 0))}…`;
}

/**
 * `solver.c:11`; empty without a file.
 * @param {string | null | undefined} file
 * @param {number | null | undefined} line
 */
export function position(file, line) {
  return file ? file.slice(file.lastIndexOf("/") + 1) + (line ? `:${line}` : "") : "";
}
