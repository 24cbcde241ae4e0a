// The small parts that views share.

import { html } from "./dom.js";
import { percent } from "./format.js";

const tones = {
  Running: "good", Completed: "good", Finished: "good",
  Pending: "working", Starting: "working", Rescaling: "working", Upgrading: "working", InProgress: "working",
  Recovering: "warn", Unknown: "warn", Failed: "bad",
};

export const badge = (phase) => html("span", { class: `badge ${tones[phase] ?? "quiet"}` }, phase);

export const empty = (...text) => html("p", { class: "empty" }, text);

export const card = (id, title, aside, ...content) =>
  html("section", { id, class: "card" }, html("div", { class: "card-head" }, html("h2", {}, title), html("div", { class: "aside" }, aside)), content);

export const key = (tone, ...label) => html("span", { class: "key" }, html("i", { class: tone }), label);

export const meter = (share, tone) =>
  html("span", { class: "meter" },
    html("span", { class: "track" }, html("span", { class: `fill ${tone}`, style: { width: percent(share) } })),
    html("span", { class: "share" }, percent(share)));

// table takes columns of [heading, row => cell, class].
export function table(columns, rows) {
  return html("div", { class: "scroll", tabindex: 0 }, html("table", {},
    html("thead", {}, html("tr", {}, columns.map(([heading, , kind = ""]) => html("th", { class: kind, scope: "col" }, heading)))),
    html("tbody", {}, rows.map((row) => html("tr", {}, columns.map(([heading, cell, kind = ""]) => html("td", { class: kind, "data-heading": heading }, cell(row))))))));
}
