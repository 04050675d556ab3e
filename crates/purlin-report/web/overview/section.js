// What is wrong, how well the run used its cores, and whether to believe the figures.

import { WHERE, WHO, figure, named, words } from "purlin/core/columns.js";
import { rowsOf } from "purlin/core/data.js";
import { append, element } from "purlin/core/dom.js";
import { card, columns } from "purlin/core/section.js";
import { table } from "purlin/core/table.js";
import { count, counted, duration, percent } from "purlin/core/units.js";
import { efficiencyCard } from "purlin/overview/efficiency.js";
import { findingsCard } from "purlin/overview/findings.js";
import { splitCard } from "purlin/overview/split.js";

/** @import { Row } from "purlin/core/columns.js" */
/** @import { Packed } from "purlin/core/data.js" */

/**
 * @typedef {object} Overview
 * @property {Packed} jobs
 * @property {Packed} findings
 * @property {{ title: string, sentences: string[] }[]} hangs
 * @property {Packed} pending
 * @property {import("purlin/overview/efficiency.js").Efficiency[]} efficiency
 * @property {Packed} split
 * @property {string[]} doubts
 * @property {number} omittedDoubts
 * @property {boolean} isTraced
 * @property {boolean} hasAllWaits whether the trace is whole for every rank
 */

/** @param {Row[]} jobs */
function facts(jobs) {
  const parallel = jobs.filter((job) => job.ranks !== null);
  const lines = (parallel.length > 0 ? parallel : jobs).slice(0, 8).map((job, _, shown) => {
    const parts = [
      `${duration(job.wall_s)} wall time`,
      job.ranks === null ? counted(job.processes, "process") : counted(job.ranks, "rank"),
      job.hosts > 1 && counted(job.hosts, "host"),
      job.mpi_share !== null && `${percent(job.mpi_share)} in MPI`,
    ];
    const name = shown.length > 1 && `Job ${job.job}: ${job.command}`;
    return element("p", { class: "facts" }, [name, ...parts].filter(Boolean).join(" · "));
  });
  return lines;
}

/** @param {Overview} data */
function doubts({ doubts, omittedDoubts }) {
  const more = omittedDoubts > 0 && `${count(omittedDoubts)} more are in the table warnings.`;
  const items = [...doubts, more].map((text) => text && element("li", {}, text));
  const title = element("h3", {}, "Reasons to doubt the figures");
  return (
    doubts.length > 0 && element("div", { class: "alarm doubts" }, title, element("ul", {}, items))
  );
}

/** @param {Overview} data */
function hangs({ hangs, pending }) {
  const calls = [
    WHO,
    named("Call", "call"),
    WHERE,
    words("Peer", "peer"),
    words("Tag", "tag"),
    figure("Waited", "since_s", duration),
  ];
  const told = hangs.map(({ title, sentences }) =>
    element(
      "div",
      { class: "alarm" },
      element("strong", {}, title),
      element("p", {}, sentences.join(" ")),
    ),
  );
  return (
    pending.rows.length + told.length > 0 &&
    card(
      "Calls that have not returned",
      null,
      told,
      table("pending", calls, rowsOf(pending), pending),
    )
  );
}

/** @type {import("purlin/core/section.js").Section} */
export const overview = {
  id: "overview",
  title: "Overview",
  question: "What is wrong, and where the time goes",
  fill(body, page) {
    const data = /** @type {Overview} */ (page.overview);
    append(
      body,
      facts(rowsOf(data.jobs)),
      hangs(data),
      findingsCard(page, rowsOf(data.findings), data.isTraced),
      columns(efficiencyCard(data.efficiency), splitCard(data.split, data)),
      doubts(data),
    );
  },
};
