// Turns figures into text.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const brief = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const none = "–";
export const count = (n) => compact.format(n);
export const exact = (n) => n.toLocaleString("en");
export const rate = (n) => `${count(n)}/s`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const plural = (n, noun) => `${exact(n)} ${noun}${n === 1 ? "" : "s"}`;
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");
export const moment = (time) => new Date(time).toLocaleString("sv"); // the locale that writes 2026-01-31 23:59:00
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const seconds = (nanoseconds) => nanoseconds / 1e9;

// A measure writes a value in the largest of its units that the value reaches, or in the unit of another value.
function measure(units) {
  const pick = (value) => units.findLast(([size]) => value >= size) ?? units[0];
  const write = (value, like = value) => `${brief.format(value / pick(like)[0])} ${pick(like)[1]}`;
  return Object.assign(write, { unit: (value) => pick(value)[0] });
}

export const bytes = measure(["B", "KiB", "MiB", "GiB", "TiB"].map((name, i) => [1024 ** i, name]));
export const duration = measure([[0.001, "ms"], [1, "s"], [60, "min"], [3600, "h"], [86400, "days"], [31557600, "years"]]);

export function ago(time) {
  const age = Math.round((Date.now() - new Date(time)) / 1000);
  return age < 1 ? "just now" : `${duration(age)} ago`;
}
