// What changed between two runs.

import { nothing } from "purlin/core/section.js";

/** @type {import("purlin/core/section.js").Section} */
export const changes = {
  id: "changes",
  title: "Changes",
  question: "What differs between the two runs",
  fill(body) {
    body.append(nothing("Nothing was recorded for this section."));
  },
};
