// The timeline's data, as the crate `purlin-timeline` makes it. The file carries one `Detail` and
// one `Heat` of the whole run, and `purlin view` gives finer ones on demand.
// All times are whole nanoseconds from the run's start.

/** @import { Category } from "purlin/core/categories.js" */

/**
 * @typedef {object} Timeline
 * @property {number} start
 * @property {number} end
 * @property {Lane[]} lanes in order of job, rank, process and thread
 * @property {Name[]} names
 * @property {[number, number, number, number][]} longest for each rank that a finding is about, the
 *   longest span of each name: the name, the lane, the start and the end
 * @property {{ name: string, unit: string }[]} counters the heap's size is one
 * @property {Category[]} categories in the order of `Heat.shares`
 * @property {Detail} detail as fine as the file has room for
 * @property {Heat} heat the same
 */

/**
 * A thread.
 * @typedef {object} Lane
 * @property {number} job
 * @property {number | null} rank
 * @property {number} process
 * @property {number} thread
 * @property {string} host
 * @property {number} start
 * @property {number} end
 * @property {number} depth its deepest nesting, which may be more than it has levels
 * @property {boolean} isSampled
 * @property {[number, number] | null} longestWait
 * @property {[number, number] | null} longestDelay the longest wait that it caused
 */

/**
 * A region, an MPI call at one site, a sampled function, or a kind of wait.
 * @typedef {object} Name
 * @property {string} name
 * @property {"region" | "sample" | "wait"} kind
 * @property {string} group
 * @property {Category} category
 * @property {string | null} file
 * @property {number | null} line
 * @property {[number, number, number] | null} longest the lane, start and end of its longest span
 * @property {boolean} isFolded whether some of its spans are polls, packed at the start of their run
 * @property {boolean} isMuted whether some of its calls were only counted, and so have no span
 */

/**
 * Stretches of time that do not overlap, in order. Box `i` starts `gap[i]` after the end of box
 * `i - 1`, the first one after time 0. Those that reach out of the range asked for are whole.
 * @typedef {object} Boxes
 * @property {number[]} gap
 * @property {number[]} length
 * @property {number[]} name an index of `Timeline.names`; of merged spans, about the one with most time
 * @property {number[]} spans 1 for a span as it was recorded; else how many short ones it merges
 * @property {number[]} calls the calls or samples that it stands for
 * @property {number[]} idle the part of `length` that lies between the merged spans
 */

/**
 * Those that a lane received, in that order. Of neighbours, the longest stands for `count`.
 * @typedef {object} Messages
 * @property {number[]} gap from the arrival of the one before, the first from time 0
 * @property {number[]} length since it was sent; below 0 if the clocks disagree
 * @property {(number | null)[]} sender a lane
 * @property {number[]} bytes
 * @property {number[]} tag
 * @property {number[]} count
 */

/** @typedef {{ time: number, count: number, kind: string, name: string, text: string }} Marker */

/**
 * A counter's values from `start` on, each for as long as it holds.
 * @typedef {object} Track
 * @property {number} counter an index of `Timeline.counters`
 * @property {number} start
 * @property {number[]} length
 * @property {(number | null)[]} least of the values that a point merges; null unless it is finite
 * @property {(number | null)[]} most
 * @property {(number | null)[]} last
 */

/**
 * @typedef {object} LaneDetail
 * @property {number} lane
 * @property {Boxes[]} levels regions, by depth of nesting
 * @property {Boxes} samples the program's innermost function, like neighbours joined
 * @property {Boxes} waits
 * @property {(number | null)[]} causes for each wait, the lane that ended it
 * @property {Boxes} path where the critical path is on this lane; `name` means nothing
 * @property {Messages} messages
 * @property {Marker[]} markers
 * @property {Track[]} tracks
 */

/**
 * The answer to `detail?times=FROM,TO&lanes=FIRST,LAST&resolution=NS`.
 * @typedef {object} Detail
 * @property {number} from
 * @property {number} to
 * @property {number} resolution neighbours that together are shorter come as one; 0 if none do
 * @property {LaneDetail[]} lanes in a file with very many lanes, only some
 */

/**
 * The answer to `heat?times=FROM,TO&bins=N`: how all lanes spend each bin of time. Of `n` lanes,
 * row `r` is the mean of those from `floor(r * n / rows)` up to the next row's.
 * @typedef {object} Heat
 * @property {number} from
 * @property {number} to
 * @property {number} bins
 * @property {number} rows
 * @property {string} shares base64 of a byte for each category, row and bin, the bin changing
 *   fastest. 255 is all of the time; what a cell lacks of that was idle, or not recorded.
 */

/**
 * The answer to `statistics?times=FROM,TO&lanes=FIRST,LAST`, with spans cut to the range.
 * @typedef {object} Statistics
 * @property {{ name: number, calls: number, inclusive: number, exclusive: number }[]} names
 *   `calls` counts those that touch the range. From a file, the name -1 has all merged regions.
 * @property {number} messages those that arrived in the range
 * @property {number | null} bytes
 */

/**
 * The answer to `next?names=4,7&start=NS&lane=N`, or `previous`: the nearest span of one of these
 * names in order of start and lane, or null.
 * @typedef {{ lane: number, name: number, start: number, end: number }} Found
 */

export {};
