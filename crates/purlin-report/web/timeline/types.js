// The timeline's data, as the crate `purlin-timeline` makes it. The file carries one coarse
// `Detail` and `Heat` of the whole run, and `purlin view` gives finer ones on demand.
// All times are whole nanoseconds from the run's start.

/** @typedef {"compute" | "mpi" | "waiting" | "openmp" | "io" | "other"} Category */

/**
 * @typedef {object} Timeline
 * @property {number} start
 * @property {number} end
 * @property {number} events how many the trace has
 * @property {Lane[]} lanes in order of job, rank, process and thread
 * @property {Name[]} names
 * @property {Counter[]} counters
 * @property {Category[]} categories in the order of `Heat.shares`
 * @property {Detail} detail of the whole run, as fine as the file has room for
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
 * @property {number} depth how many of `LaneDetail.levels` it has
 * @property {number} sampleDepth how many of `LaneDetail.samples` it has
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
 */

/** @typedef {{ name: string, unit: string, lane: number }} Counter the heap's size is one */

/**
 * Stretches of time that do not overlap, in order. Box `i` starts `gap[i]` after the end of box
 * `i - 1`, the first one after time 0. Those that reach out of the range asked for are whole.
 * @typedef {object} Boxes
 * @property {number[]} gap
 * @property {number[]} length
 * @property {number[]} name an index of `Timeline.names`; of merged spans, the one with most time
 * @property {number[]} spans 1 for a span as it was recorded; else how many short ones it merges
 * @property {number[]} calls the calls or samples that it stands for
 * @property {number[]} idle the part of `length` that lies between the merged spans
 */

/**
 * @typedef {object} LaneDetail
 * @property {number} lane
 * @property {Boxes[]} levels regions, by depth of nesting
 * @property {Boxes[]} samples sampled functions by depth of stack, like neighbours joined
 * @property {Boxes & { cause: number[] }} waits each with the lane that ended it, or -1
 * @property {Boxes} path where the critical path is on this lane; `name` means nothing
 */

/**
 * Those that touch a lane of the detail, in order of sending. Of many, the longest are kept.
 * @typedef {object} Messages
 * @property {number[]} gap from the sending of the one before, the first from time 0
 * @property {number[]} length until its receive completed; below 0 if the clocks disagree
 * @property {number[]} sender a lane
 * @property {number[]} receiver a lane
 * @property {number[]} bytes
 * @property {number[]} tag
 * @property {number} omitted
 */

/** @typedef {{ time: number, lane: number, kind: string, name: string, text: string }} Marker */

/**
 * A counter's values, from the last before the range. Each holds until the next point.
 * @typedef {object} Track
 * @property {number} counter an index of `Timeline.counters`
 * @property {number[]} gap from the point before, the first from time 0
 * @property {number[]} least of the values that the point merges
 * @property {number[]} most
 * @property {number[]} last
 */

/**
 * The answer to `detail?from=NS&to=NS&resolution=NS&lanes=0-3,8`.
 * @typedef {object} Detail
 * @property {number} from
 * @property {number} to
 * @property {number} resolution spans shorter than this may be merged; 0 if none is. It may be
 *   coarser than was asked for, to bound the answer.
 * @property {LaneDetail[]} lanes in a file with very many lanes, only some
 * @property {Messages} messages
 * @property {Marker[]} markers
 * @property {number} omittedMarkers
 * @property {Track[]} tracks
 */

/**
 * The answer to `heat?from=NS&to=NS&bins=N&rows=N&lanes=0-1023`: how lanes spend each bin of time.
 * @typedef {object} Heat
 * @property {number} from
 * @property {number} to
 * @property {number} bins
 * @property {number[][]} rows the lanes that each is the mean of
 * @property {string} shares base64 of a byte for each category, row and bin, the bin changing
 *   fastest. 255 is all of the time; what a cell lacks of that was not recorded.
 */

/**
 * The answer to `statistics?from=NS&to=NS&lanes=0-3`, with spans cut to the range.
 * @typedef {object} Statistics
 * @property {{ name: number, calls: number, inclusive: number, exclusive: number }[]} names
 *   `calls` counts the spans that touch the range; a sampled function's times are CPU time
 * @property {number} messages those that the lanes sent in the range
 * @property {number} bytes
 */

/**
 * The answer to `find?names=4,7&after=NS` or `&before=NS`, with `&lanes=` if not all: the span of
 * one of these names that starts nearest, or null.
 * @typedef {{ lane: number, name: number, start: number, end: number } | null} Found
 */

export {};
