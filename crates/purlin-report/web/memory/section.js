// The heap and file I/O.

import { nothing } from "purlin/core/section.js";

/** @type {import("purlin/core/section.js").Section} */
export const memory = {
  id: "memory",
  title: "Heap and I/O",
  question: "Who allocates, and which files take time",
  fill(body) {
    body.append(nothing("Nothing was recorded for this section."));
  },
};
