// The row of figures at the top of a job's view.

import { html } from "./dom.js";
import { ago, bytes, count, duration, exact, none, plural, rate, seconds } from "./format.js";

const tile = (label, value, note) =>
  html("div", { class: "tile" }, html("dt", {}, label), html("dd", { class: "value" }, value), html("dd", { class: "note" }, note));

// tiles takes the newest point of the plots, unless the job has no rates now.
export function tiles(job, steps, now) {
  const total = (field, kind) => steps.reduce((sum, step) => sum + (!kind || step.kind === kind ? step[field] : 0), 0);
  const known = steps.length > 0;
  const counts = known
    ? { read: total("records", "Source"), written: total("records", "Sink"), late: total("late"), bad: total("bad") }
    : job.counts;
  const counted = (label, field, note) => tile(label, counts ? exact(counts[field]) : none, note);
  const flow = (label, field) => (now && counts
    ? tile(label, rate(now[field]), plural(counts[field], "record"))
    : counted(label, field, counts && "records"));
  return html("dl", { class: "tiles" },
    flow("Read", "read"),
    flow("Written", "written"),
    counted("Late", "late", "records behind the watermark"),
    counted("Bad", "bad", "records that failed"),
    now?.backlog === undefined ? tile("Backlog", none, now && "not reported") : tile("Backlog", count(now.backlog), "records not yet read"),
    now?.delay === undefined ? tile("Watermark", none, now && "none at the sinks") : tile("Watermark", duration(now.delay), "behind the clock"),
    tile("State", known ? bytes(now?.stateBytes ?? total("stateBytes")) : none, "in the workers' memory and files"),
    checkpointTile(job));
}

function checkpointTile({ local, keepsNothing, checkpoint: last, restored }) {
  if (keepsNothing) return tile("Checkpoint", none, `none is kept without ${local ? "--storage" : "checkpoint storage"}`);
  if (last) return tile("Checkpoint", `#${last.id}`, `${bytes(last.sizeBytes)} in storage; ${ago(last.time)}, in ${duration(seconds(last.duration))}`);
  return restored ? tile("Checkpoint", `#${restored}`, "restored") : tile("Checkpoint", none, "none yet");
}
