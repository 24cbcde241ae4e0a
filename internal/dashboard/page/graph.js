// Draws the job graph: boxes in HTML, which can wrap a long name, over edges in SVG.

import { html, svg } from "./dom.js";
import { bytes, count, percent, rate } from "./format.js";
import { layOut } from "./layout.js";
import { meter } from "./parts.js";

const box = { height: 116, narrowest: 150, widest: 210, inset: 24, letter: 8.5, line: 17 };
const lane = 8;
const rowGap = 16;
const columnGap = { least: 34, most: 90 };

const heldBack = (step) => step.load?.blocked >= 0.2;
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
  const heightOf = (place) => (place.step ? box.height + box.line * nameLines(place.step.name, width) : lane);
  const columnHeight = (column) => column.reduce((sum, place) => sum + heightOf(place) + rowGap, -rowGap);
  const size = { width: n * (width + gap) - gap, height: Math.max(...columns.map(columnHeight)) };
  for (const column of columns) {
    let top = (size.height - columnHeight(column)) / 2;
    for (const place of column) {
      Object.assign(place, { left: place.column * (width + gap), top, height: heightOf(place), middle: top + heightOf(place) / 2 });
      top += heightOf(place) + rowGap;
    }
  }
  const cue = html("p", { class: "cue" }, `${steps.length} steps. Scroll sideways or press Tab for those out of sight; the table below lists all.`);
  return [size.width > available && cue, html("div", { class: "scroll" },
    html("div", { class: "canvas", style: { width: `${size.width}px`, height: `${size.height}px` } },
      svg("svg", { ...size, "aria-hidden": true }, edges.map((path) => edge(path, width, gap))),
      columns.flat().filter((place) => place.step).map((place) => node(place, width))))];
}

// nameLines reckons with wide letters, since a name may break anywhere.
const nameLines = (name, width) => Math.ceil((name.length * box.letter) / (width - box.inset));

function edge(path, width, gap) {
  const [from, to] = [path[0], path.at(-1)];
  const curves = path.slice(1).map((place, i) => {
    const bend = place.left - gap / 2;
    return `C${bend} ${path[i].middle} ${bend - 6} ${place.middle} ${place.left - 6} ${place.middle}${place.step ? "" : `H${place.left + width}`}`;
  });
  const kind = from.step.stage === to.step.stage ? "fused" : heldBack(from.step) ? "shuffle held" : "shuffle";
  const carries = to.step.inputs.filter((input) => input.from === from.step.name && input.carries).map((input) => input.carries);
  const [labelX, labelY] = [from.left + width + gap / 2, (from.middle + path[1].middle) / 2 - 5];
  return svg("g", {},
    carries.length > 0 && svg("text", { class: "carries", x: labelX, y: labelY, "text-anchor": "middle" }, carries.join(", ")),
    svg("path", { class: `edge ${kind}`, d: `M${from.left + width} ${from.middle}${curves.join("")}` }),
    svg("path", { class: `arrow ${kind}`, d: `M${to.left - 1} ${to.middle}l-7 -4v8z` }));
}

function node({ step, left, top, height }, width) {
  const { load } = step;
  const state = step.slow ? "slow" : heldBack(step) ? "held" : "";
  const gauge = (label, share) => html("div", { class: "gauge" }, html("span", {}, label), meter(share, label));
  return html("div", { class: `node ${state}`, tabindex: 0, style: { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` } },
    html("strong", {}, step.name),
    html("div", { class: "kind" }, [step.kind !== "Step" && step.kind, step.slow && "bottleneck"].filter(Boolean).join(" · ")),
    html("div", { class: "node-rate" },
      html("span", {}, load ? rate(load.rate) : count(step.records)),
      html("small", {}, aside(step))),
    load && [gauge("busy", load.own), gauge("blocked", load.blocked)]);
}

function aside(step) {
  if (step.lagBytes !== undefined) return `lag ${bytes(step.lagBytes)}`;
  return step.progress === undefined ? !step.load && "records" : `${percent(step.progress)} read`;
}
