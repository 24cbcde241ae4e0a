// The view of one job.

import { html } from "./dom.js";
import { ago, bytes, count, duration, none, plural, rate, seconds, sentence } from "./format.js";
import { graph, graphLegend } from "./graph.js";
import { badge, card, empty } from "./parts.js";
import { plots } from "./plots.js";
import { eventsCard, savepointsCard, scalingCard, stepsCard, workersCard } from "./tables.js";

// These two repeat base.css, because drawings are made to measure.
const gap = 14;
const cardInset = 2 * 17;

export function jobView(job, width) {
  const { steps = [], notices = [], events = [] } = job;
  const across = width >= 1100 ? 4 : width >= 620 ? 2 : 1;
  return [
    heading(job),
    html("div", { id: "notices" }, notices.map((n) => html("p", { class: "notice" }, html("strong", {}, n.title), sentence(n.text)))),
    tiles(job, steps),
    card("graph", "Job graph", steps.length > 0 && graphLegend(),
      steps.length > 0 ? graph(steps, width - cardInset) : empty("The graph appears while the job's workers run.")),
    html("div", { class: "plots", style: { gridTemplateColumns: `repeat(${across}, minmax(0, 1fr))` } },
      plots(job, Math.floor((width - gap * (across - 1)) / across - cardInset))),
    html("div", { class: "pair" }, workersCard(job.workers), stepsCard(steps)),
    !job.local && [
      html("div", { class: "pair" }, scalingCard(events.filter((e) => e.scaling)), savepointsCard(job)),
      eventsCard(events.filter((e) => !e.scaling)),
    ],
  ];
}

function heading(job) {
  const facts = [plural(job.size, job.local ? "worker" : "pod"), !job.local && plural(job.restarts, "restart"), job.location];
  return html("div", { class: "heading" },
    html("h1", {}, job.name), badge(job.phase),
    html("span", { class: "message" }, !job.notices?.some((n) => n.text === job.message) && sentence(job.message)),
    html("span", { class: "facts" }, facts.filter(Boolean).join(" · ")));
}

function tiles(job, steps) {
  const now = (steps[0]?.load && job.points?.at(-1)) ?? {};
  const total = (field, kind) => steps.reduce((sum, step) => sum + (!kind || step.kind === kind ? step[field] : 0), 0);
  const maybe = (value, write) => (value === undefined ? none : write(value));
  const known = steps.length > 0;
  const last = job.checkpoint;
  const tile = (label, value, note) =>
    html("div", { class: "tile" }, html("dt", {}, label), html("dd", { class: "value" }, value), html("dd", { class: "note" }, note));
  return html("dl", { class: "tiles" },
    tile("Read", maybe(now.read, rate), known && `${count(total("records", "Source"))} records`),
    tile("Written", maybe(now.written, rate), known && `${count(total("records", "Sink"))} records`),
    tile("Backlog", maybe(now.backlog, count), now.backlog === undefined ? "not reported" : "records not yet read"),
    tile("Watermark", maybe(now.delay, duration), now.delay === undefined ? "none at the sinks" : "behind the clock"),
    tile("State", known ? bytes(total("stateBytes")) : none, last && `${bytes(last.sizeBytes)} stored`),
    tile("Checkpoint", last ? `#${last.id}` : none, last ? `${ago(last.time)}, in ${duration(seconds(last.duration))}` : "none yet"));
}
