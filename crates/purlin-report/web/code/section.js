// The flame graph, the call tree and the hot lines.

import { nothing } from "purlin/core/section.js";

/** @type {import("purlin/core/section.js").Section} */
export const code = {
  id: "code",
  title: "Code",
  question: "Which functions and lines are hot",
  fill(body) {
    body.append(nothing("Nothing was recorded for this section."));
  },
};
