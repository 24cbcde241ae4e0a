// The cards of a job that hold a table.

import { html } from "./dom.js";
import { bytes, exact, moment, none, percent, plural } from "./format.js";
import { badge, card, empty, key, meter, table } from "./parts.js";

const hue = (i) => `hue-${i % 6}`;
const range = ({ start, end }) => `${start}–${end - 1}`;
const orNone = (n, write) => (n > 0 ? write(n) : none);

export function workersCard(workers = []) {
  if (workers.length === 0) return card("workers", "Key groups by worker", "", empty("The job has no workers now."));
  const rows = workers.map((worker, i) => ({ ...worker, tone: hue(i) }));
  return card("workers", "Key groups by worker", plural(workers.at(-1).keyGroups.end, "key group"),
    html("div", { class: "ranges" }, rows.map(({ name, tone, keyGroups }) =>
      html("span", { class: tone, title: `${name}: ${range(keyGroups)}`, style: { flexGrow: keyGroups.end - keyGroups.start } }))),
    table([
      ["Worker", (w) => key(w.tone, w.name), "name"],
      ["Key groups", (w) => range(w.keyGroups), "number"],
      ["State", (w) => orNone(w.stateBytes, bytes), "number"],
      ["Busy", (w) => (w.busy === undefined ? none : meter(w.busy, "busy")), "gauge"],
    ], rows));
}

export function stepsCard(steps, atRest) {
  return card("steps", "Steps", steps.length > 0 && "Counts are since the job last started. State is in memory and files, some of it in both.", steps.length === 0
    ? empty(atRest ? "The counts of single steps have gone with the job's workers." : "Counts appear while the job's workers run.")
    : table([
      ["Step", (s) => s.name, "name"],
      ["Records", (s) => exact(s.records), "number"],
      ["Late", (s) => orNone(s.late, exact), "number"],
      ["Bad", (s) => orNone(s.bad, exact), "number"],
      ["State", (s) => orNone(s.stateBytes, bytes), "number"],
      ["Busy", (s) => (s.load ? percent(s.load.own) : none), "number"],
      ["Watermark", (s) => (s.watermark ? moment(s.watermark) : none), "number"],
      ["Held by", (s) => s.heldBy ?? none, "remark"],
    ], steps));
}

export function savepointsCard({ namespace, name, savepoints = [] }) {
  return card("savepoints", "Savepoints", "", savepoints.length === 0
    ? empty("None yet. ", html("code", {}, `weir savepoint ${name} -n ${namespace}`), " takes one.")
    : table([
      ["Name", (s) => [s.name, html("div", { class: "detail" }, s.detail)], "name"],
      ["Phase", (s) => badge(s.phase)],
      ["Size", (s) => orNone(s.sizeBytes, bytes), "number"],
      ["Created", (s) => moment(s.created), "number"],
    ], savepoints));
}

const eventColumns = [
  ["Time", (e) => moment(e.time), "time"],
  ["Reason", (e) => html("span", { class: e.warning ? "warning" : "" }, e.reason)],
  ["Message", (e) => e.message, "prose"],
];

export const scalingCard = (events) =>
  card("scaling", "Scaling decisions", "", events.length > 0 ? table(eventColumns, events) : empty("No recent rescale, and no advice from the autoscaler."));

export const eventsCard = (events) =>
  card("events", "Other events", "", events.length > 0 ? table(eventColumns, events) : empty("No recent Events."));
