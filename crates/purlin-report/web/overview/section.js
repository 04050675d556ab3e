// Findings, efficiencies, each rank's time, and reasons to doubt the data.

import { nothing } from "purlin/core/section.js";

/** @type {import("purlin/core/section.js").Section} */
export const overview = {
  id: "overview",
  title: "Overview",
  question: "What is wrong, and where the time goes",
  fill(body) {
    body.append(nothing("Nothing was recorded for this section."));
  },
};
