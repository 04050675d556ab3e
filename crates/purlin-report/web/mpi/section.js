// MPI's call sites, and its messages.

import { append, element, replace } from "purlin/core/dom.js";
import { choice, columns, nothing } from "purlin/core/section.js";
import { counted } from "purlin/core/units.js";
import { matrixCard } from "purlin/mpi/matrix.js";
import { sitesCard } from "purlin/mpi/sites.js";
import { sizesCard } from "purlin/mpi/sizes.js";

/** @import { Packed } from "purlin/core/data.js" */

/**
 * @typedef {object} Job
 * @property {number} job
 * @property {string} command
 * @property {Packed} sites
 * @property {number[][][]} spreads for the first sites, the least and the most time of each few ranks
 * @property {import("purlin/mpi/matrix.js").Matrix | null} matrix
 * @property {Packed} sizes
 */

/** @type {import("purlin/core/section.js").Section} */
export const mpi = {
  id: "mpi",
  title: "MPI",
  question: "Which calls cost most, and who talks to whom",
  fill(body, page) {
    const { jobs, omittedJobs } = /** @type {{ jobs: Job[], omittedJobs: number }} */ (page.mpi);
    if (jobs.length === 0) {
      return body.append(
        nothing(
          "No MPI call was recorded. For a program with MPI:",
          "purlin run -- mpirun -n 4 ./app",
        ),
      );
    }
    const holder = element("div", { class: "stack" });
    /** @param {Job} job */
    const show = (job) =>
      replace(
        holder,
        sitesCard(job.sites, job.spreads),
        columns(matrixCard(job.matrix), sizesCard(job.sizes)),
      );
    const jobChoice = choice(
      "Job",
      jobs.map((job) => [job, `Job ${job.job}`]),
      jobs[0],
      show,
    );
    const more = omittedJobs > 0 && `purlin table has ${counted(omittedJobs, "shorter job")}`;
    append(body, jobs.length > 1 && element("div", { class: "tools" }, jobChoice, more), holder);
    show(jobs[0]);
  },
};
