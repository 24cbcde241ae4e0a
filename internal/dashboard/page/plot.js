// Draws a plot over time. Its legend gives the values under the pointer, or else the newest while the job runs.

import { svg } from "./dom.js";
import { clock } from "./format.js";
import { card, empty, key } from "./parts.js";

const height = 132;
const inset = { left: 56, right: 4, top: 8, bottom: 20 };

// pointer is how far across a plot the pointer is, from 0 to 1. All plots follow it together.
let pointer;

addEventListener("pointermove", (event) => {
  const area = event.target.closest?.("svg.plot")?.getBoundingClientRect();
  const share = area && (event.clientX - area.left - inset.left) / (area.width - inset.left - inset.right);
  const next = share >= 0 ? Math.min(share, 1) : undefined;
  if (next !== pointer) {
    pointer = next;
    dispatchEvent(new Event("plotpointer"));
  }
});

// ceiling rounds a value up so that both it and its half read well in the unit that it is written in.
function ceiling(value, write) {
  if (value <= 0) return 2;
  const unit = write.unit?.(value) ?? 1;
  const magnitude = unit * 10 ** Math.floor(Math.log10(value / unit));
  return magnitude * [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10, 12].find((step) => step * magnitude >= value);
}

export function plot({ width, start, end, live }, { id, title, series, write, bars, otherwise }) {
  const shown = series.map((s) => ({ ...s, samples: s.samples.filter((sample) => sample.time >= start) })).filter((s) => s.samples.length > 0);
  if (shown.length === 0) return card(id, title, "", empty(otherwise));

  const highest = Math.max(...shown.flatMap((s) => s.samples.map((sample) => sample.value)));
  const top = ceiling(highest, write);
  const [left, right, floor] = [inset.left, width - inset.right, height - inset.bottom];
  const x = (time) => (left + ((right - left) * (time - start)) / (end - start)).toFixed(1);
  const y = (value) => (floor - ((floor - inset.top) * value) / top).toFixed(1);
  const at = start + (pointer ?? 1) * (end - start);
  const nearest = (s) => s.samples.reduce((best, sample) => (Math.abs(sample.time - at) < Math.abs(best.time - at) ? sample : best));
  const label = (text, attributes) => svg("text", attributes, text);
  const legend = (s) => key(s.tone, live || pointer !== undefined ? `${s.label} ${write(nearest(s).value)}` : s.label);

  return card(id, title, shown.map(legend),
    svg("svg", { class: "plot", width, height, role: "img", "aria-label": `${title} over time` },
      [0, top / 2, top].map((value) => [
        svg("path", { class: "grid", d: `M${left} ${y(value)}H${right}` }),
        label(value === 0 ? "0" : write(value, highest || top), { x: left - 7, y: y(value), dy: 4, "text-anchor": "end" }),
      ]),
      shown.map((s) => svg("g", { class: s.tone }, bars ? columns(s.samples, x, y) : lines(s.samples, x, y))),
      pointer === undefined
        ? [label(clock(start), { x: left, y: height - 3 }), label(clock(end), { x: right, y: height - 3, "text-anchor": "end" })]
        : [
          svg("path", { class: "cursor", d: `M${x(at)} ${inset.top}V${floor}` }),
          label(clock(at), { x: Math.min(x(at), right - 24), y: height - 3, "text-anchor": "middle" }),
        ]));
}

function columns(samples, x, y) {
  const spacing = samples.length > 1 ? (x(samples.at(-1).time) - x(samples[0].time)) / (samples.length - 1) : Infinity;
  const thickness = Math.max(1, Math.min(6, spacing * 0.6));
  return svg("path", { class: "bars", "stroke-width": thickness, d: samples.map((s) => `M${x(s.time)} ${y(0)}V${y(s.value)}`).join("") });
}

// lines draws one for each run of samples, so that a restart shows as a gap.
function lines(samples, x, y) {
  const runs = [];
  for (const sample of samples) {
    if (sample.afterGap || runs.length === 0) runs.push([]);
    runs.at(-1).push(sample);
  }
  return runs.map((run) => {
    const d = `M${run.map((s) => `${x(s.time)} ${y(s.value)}`).join("L")}h0`;
    return [svg("path", { class: "area", d: `${d}V${y(0)}H${x(run[0].time)}z` }), svg("path", { class: "line", d })];
  });
}
