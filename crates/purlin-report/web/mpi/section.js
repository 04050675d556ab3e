// MPI's call sites, messages and waits.

import { nothing } from "purlin/core/section.js";

/** @type {import("purlin/core/section.js").Section} */
export const mpi = {
  id: "mpi",
  title: "MPI",
  question: "Which calls cost most, and who talks to whom",
  fill(body) {
    body.append(nothing("Nothing was recorded for this section."));
  },
};
