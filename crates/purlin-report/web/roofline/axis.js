// A logarithmic axis.

/**
 * @typedef {object} Axis
 * @property {number} least
 * @property {number} most
 * @property {(value: number) => number} at its pixel; values beyond the ends lie there
 * @property {{ value: number, text: string }[]} ticks
 */

/**
 * From a power of ten to a power of ten, around these values.
 * @param {number[]} values
 * @param {number} from the pixel of its least value
 * @param {number} to
 * @returns {Axis}
 */
export function axis(values, from, to) {
  const powers = values.filter((value) => value > 0 && Number.isFinite(value)).map(Math.log10);
  if (powers.length === 0) powers.push(0);
  const [low, high] = [Math.floor(Math.min(...powers) - 0.1), Math.ceil(Math.max(...powers) + 0.1)];
  const ticks = Array.from({ length: high - low + 1 }, (_, at) => {
    const value = Number(`1e${low + at}`);
    return { value, text: Math.abs(low + at) > 4 ? `1e${low + at}` : String(value) };
  });
  const at = (/** @type {number} */ value) =>
    from + (to - from) * Math.min(Math.max((Math.log10(value) - low) / (high - low), 0), 1);
  return { least: 10 ** low, most: 10 ** high, at, ticks };
}
