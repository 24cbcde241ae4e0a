// The list of jobs.

import { html } from "./dom.js";
import { ago, bytes, exact, none, plural } from "./format.js";
import { badge, card, empty, table } from "./parts.js";

export const jobPath = (job) => `/${encodeURIComponent(job.namespace)}/${encodeURIComponent(job.name)}`;

const hasCheckpoint = (job) => job.checkpoint && !job.keepsNothing;

const columns = [
  ["Name", (job) => html("a", { href: `#${jobPath(job)}` }, job.name), "name"],
  ["Namespace", (job) => job.namespace],
  ["Phase", (job) => badge(job.phase)],
  ["Pods", (job) => exact(job.size), "number"],
  ["Restarts", (job) => exact(job.restarts), "number"],
  ["Checkpoint", (job) => (hasCheckpoint(job) ? ago(job.checkpoint.time) : none), "number"],
  ["Size", (job) => (hasCheckpoint(job) ? bytes(job.checkpoint.sizeBytes) : none), "number"],
  ["Message", (job) => job.message, "prose"],
];

export function listView({ scope, jobs = [] }) {
  return card("jobs", "Jobs", plural(jobs.length, "job"), jobs.length > 0
    ? table(columns, jobs)
    : empty(`There is no StreamJob in ${scope}. One that you apply will appear here; `, html("code", {}, "weir ui -A"), " looks in every namespace."));
}
