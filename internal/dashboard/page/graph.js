// Draws the job graph: boxes in HTML, which can trim a long name, over edges in SVG.

import { html, svg } from "./dom.js";
import { bytes, count, percent, rate } from "./format.js";
import { layOut } from "./layout.js";
import { meter } from "./parts.js";

const box = { height: 112, narrowest: 142, widest: 210 };
const lane = 8;
const rowGap = 16;
const columnGap = { least: 34, most: 90 };

const heldBack = (step) => step.load?.blocked >= 0.2;
const saturated = (step) => step.load?.busy >= 0.9;
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

export function graphLegend() {
  const sample = (kind, label) => html("span", { class: "key" }, svg("svg", { width: 20, height: 8 }, svg("path", { class: `edge ${kind}`, d: "M0 4H20" })), label);
  return [sample("fused", "same task"), sample("shuffle", "shuffle"), sample("shuffle held", "backpressure")];
}

export function graph(steps, available) {
  const { columns, edges } = layOut(steps);
  const n = columns.length;
  const width = Math.floor(clamp((available - columnGap.least * (n - 1)) / n, box.narrowest, box.widest));
  const gap = Math.floor(clamp((available - width * n) / Math.max(n - 1, 1), columnGap.least, columnGap.most));
  const heightOf = (place) => (place.step ? box.height : lane);
  const columnHeight = (column) => column.reduce((sum, place) => sum + heightOf(place) + rowGap, -rowGap);
  const size = { width: n * (width + gap) - gap, height: Math.max(...columns.map(columnHeight)) };
  for (const column of columns) {
    let top = (size.height - columnHeight(column)) / 2;
    for (const place of column) {
      Object.assign(place, { left: place.column * (width + gap), top, middle: top + heightOf(place) / 2 });
      top += heightOf(place) + rowGap;
    }
  }
  return html("div", { class: "scroll", tabindex: 0 },
    html("div", { class: "canvas", style: { width: `${size.width}px`, height: `${size.height}px` } },
      svg("svg", { ...size, "aria-hidden": true }, edges.map((path) => edge(path, width, gap))),
      columns.flat().filter((place) => place.step).map((place) => node(place, width))));
}

function edge(path, width, gap) {
  const [from, to] = [path[0], path.at(-1)];
  const curves = path.slice(1).map((place, i) => {
    const bend = place.left - gap / 2;
    return `C${bend} ${path[i].middle} ${bend - 6} ${place.middle} ${place.left - 6} ${place.middle}${place.step ? "" : `H${place.left + width}`}`;
  });
  const kind = from.step.stage === to.step.stage ? "fused" : heldBack(from.step) ? "shuffle held" : "shuffle";
  return svg("g", {},
    svg("path", { class: `edge ${kind}`, d: `M${from.left + width} ${from.middle}${curves.join("")}` }),
    svg("path", { class: `arrow ${kind}`, d: `M${to.left - 1} ${to.middle}l-7 -4v8z` }));
}

function node({ step, left, top }, width) {
  const { load } = step;
  const state = heldBack(step) ? "held" : saturated(step) ? "saturated" : "";
  const gauge = (label, share) => html("div", { class: "gauge" }, html("span", {}, label), meter(share, label));
  return html("div", { class: `node ${state}`, style: { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${box.height}px` } },
    html("div", { class: "node-head" },
      html("strong", { title: step.name }, step.name),
      step.kind !== "Step" && html("span", { class: "kind" }, step.kind)),
    html("div", { class: "node-rate" },
      html("span", {}, load ? rate(load.rate) : count(step.records)),
      html("small", {}, aside(step))),
    load && [gauge("busy", load.busy), gauge("blocked", load.blocked)]);
}

function aside(step) {
  if (step.lagBytes !== undefined) return `lag ${bytes(step.lagBytes)}`;
  return step.progress === undefined ? !step.load && "records" : `${percent(step.progress)} read`;
}
