// The view of one job.

import { html } from "./dom.js";
import { plural, sentence } from "./format.js";
import { graph, graphLegend } from "./graph.js";
import { badge, card, empty } from "./parts.js";
import { plots } from "./plots.js";
import { eventsCard, savepointsCard, scalingCard, stepsCard, workersCard } from "./tables.js";
import { tiles } from "./tiles.js";

// These two repeat base.css, because drawings are made to measure.
const gap = 14;
const cardInset = 2 * 17;

// withoutLoad leaves out what holds only for a moment.
const withoutLoad = (job) => ({
  ...job,
  steps: job.steps?.map((step) => ({ ...step, load: undefined, slow: false })),
  workers: job.workers?.map((worker) => ({ ...worker, busy: undefined })),
});

const atRest = (job) => ["Finished", "Failed", "Suspended"].includes(job.phase);

export function jobView(reported, width) {
  const job = reported.stale ? withoutLoad(reported) : reported;
  const { steps = [], notices = [], events = [] } = job;
  const now = steps[0]?.load && job.points?.at(-1);
  const across = width >= 1100 ? 4 : width >= 620 ? 2 : 1;
  return [
    heading(job),
    html("div", { id: "notices" }, notices.map((n) => html("p", { class: "notice" }, html("strong", {}, n.title), sentence(n.text)))),
    tiles(job, steps, now),
    card("graph", "Job graph", steps.length > 0 && graphLegend(),
      steps.length > 0 ? graph(steps, width - cardInset) : empty("The graph appears while the job's workers run.")),
    html("div", { class: "plots", style: { gridTemplateColumns: `repeat(${across}, minmax(0, 1fr))` } },
      plots(job, Boolean(now), Math.floor((width - gap * (across - 1)) / across - cardInset))),
    stepsCard(steps, atRest(job)),
    job.script && scriptCards(job.script),
    workersCard(job.workers),
    !job.local && [
      html("div", { class: "pair" }, scalingCard(events.filter((e) => e.scaling)), savepointsCard(job)),
      eventsCard(events.filter((e) => !e.scaling)),
    ],
  ];
}

function heading(job) {
  const facts = [plural(job.size, job.local ? "worker" : "pod"), !job.local && plural(job.restarts, "restart"), job.keepsNothing ? "nothing is kept" : job.location];
  return html("div", { class: "heading" },
    html("h1", {}, job.name), badge(job.phase),
    html("span", { class: "message" }, !job.notices?.some((n) => n.text === job.message) && sentence(job.message)),
    html("span", { class: "facts" }, facts.filter(Boolean).join(" · ")));
}

function scriptCards({ text, plan }) {
  const listing = (content) => html("pre", { class: "scroll", tabindex: 0 }, content);
  return html("div", { class: "pair" },
    card("script", "SQL", "", listing(text)),
    card("plan", "Plan", "each step stands above its inputs", plan ? listing(plan) : empty("The script has no plan; weir validate says why.")));
}
