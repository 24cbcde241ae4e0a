// Says what the four plots of a job show.

import { bytes, count, duration, rate, seconds } from "./format.js";
import { plot } from "./plot.js";

export function plots({ keepsNothing, points = [], checkpoints = [] }, live, width) {
  const series = (label, tone, rows, valueOf) => ({
    label, tone,
    samples: rows.map((row) => ({ time: Date.parse(row.time), value: valueOf(row), afterGap: row.afterGap })).filter((s) => s.value !== undefined),
  });
  const read = series("read", "hue-0", points, (p) => p.read);
  const backlog = series("backlog", "hue-2", points, (p) => p.backlog);
  const took = series("took", "hue-0", keepsNothing ? [] : checkpoints, (c) => seconds(c.duration));
  const end = Math.max(read.samples.at(-1)?.time ?? 0, took.samples.at(-1)?.time ?? 0);
  const frame = { width, live, end, start: Math.min(read.samples[0]?.time ?? end, end - 30_000) };
  const waiting = "No figures have been seen.";
  const lag = backlog.samples.length > 0
    ? { write: count, series: [backlog] }
    : { write: duration, series: [series("watermark", "hue-2", points, (p) => p.delay)] };
  return [
    plot(frame, { id: "throughput", title: "Throughput", write: rate, otherwise: waiting, series: [read, series("written", "hue-1", points, (p) => p.written)] }),
    plot(frame, { id: "lag", title: "Lag", ...lag, otherwise: points.length > 0 ? "No backlog or watermark is reported." : waiting }),
    plot(frame, { id: "checkpoints", title: "Checkpoints", write: duration, bars: true, otherwise: keepsNothing ? "None is kept." : "No checkpoint has been seen.", series: [took] }),
    plot(frame, { id: "state", title: "State", write: bytes, otherwise: waiting, series: [series("size", "hue-3", points, (p) => p.stateBytes)] }),
  ];
}
