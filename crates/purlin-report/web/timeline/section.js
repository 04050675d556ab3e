// The timeline.

import { nothing } from "purlin/core/section.js";

/** @type {import("purlin/core/section.js").Section} */
export const timeline = {
  id: "timeline",
  title: "Timeline",
  question: "What each rank and thread did, and when",
  fill(body) {
    body.append(nothing("Nothing was recorded for this section."));
  },
};
