// Polls the server and shows the view that the address names: #/ for the list, #/namespace/name for a job.

import { html, show } from "./dom.js";
import { sentence } from "./format.js";
import { jobView } from "./job.js";
import { jobPath, listView } from "./list.js";
import { empty } from "./parts.js";

const [view, trail, scope, trouble] = ["view", "trail", "scope", "trouble"].map((id) => document.getElementById(id));

let visit; // aborted when the address changes
let draw = () => {};
let drawStale = () => {}; // draws the same without what is no longer known

// A cluster's API server may take a while. This process takes none, unless it is suspended.
const patience = { local: 3000, cluster: 15_000 };
let isLocal = false;

async function get(path, signal) {
  const timeout = AbortSignal.timeout(isLocal ? patience.local : patience.cluster);
  const response = await fetch(`api/jobs${path}`, { signal: AbortSignal.any([signal, timeout]) }).catch(() => {
    if (timeout.aborted) throw new Error("weir does not answer; its process may be suspended, and these figures are old");
    throw new Error("lost contact with weir; the command that served this page has probably ended");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// refresh returns the milliseconds until the next one, if any is to come. A cluster's API server is asked less often.
async function refresh(path, signal) {
  if (path === "" || scope.textContent === "") {
    const overview = await get("", signal);
    show(scope, overview.scope);
    if (location.hash === "" && overview.jobs?.length === 1) {
      location.replace(`#${jobPath(overview.jobs[0])}`);
      return 0;
    }
    if (path === "") {
      document.title = "Weir";
      history.replaceState(null, "", "#/");
      draw = drawStale = () => show(view, listView(overview));
      return 2000;
    }
  }
  const job = await get(path, signal);
  document.title = `${job.name} · Weir`;
  show(trail, !job.local && [html("a", { href: "#/" }, "Jobs"), html("span", {}, job.namespace)], html("span", {}, job.name));
  draw = () => show(view, jobView(job, view.clientWidth));
  drawStale = () => show(view, jobView({ ...job, phase: "Unknown", stale: true }, view.clientWidth));
  isLocal = job.local;
  if (job.ended) return Infinity;
  return job.local ? 1000 : 2000;
}

async function follow() {
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const path = /^#\/[^/]+\/[^/]+$/.test(location.hash) ? location.hash.slice(1) : "";
  show(trail);
  draw = drawStale = () => show(view, empty(trouble.hidden ? "Loading…" : "This page keeps trying."));
  draw();
  while (!signal.aborted) {
    let wait = 2000;
    try {
      wait = await refresh(path, signal);
      trouble.hidden = true;
    } catch (error) {
      if (signal.aborted) return;
      show(trouble, `${sentence(error.message.trim())}.`);
      trouble.hidden = false;
      draw = drawStale;
    }
    draw();
    if (wait === Infinity) return;
    await new Promise((resolve) => setTimeout(resolve, Math.max(wait, 100)));
  }
}

addEventListener("hashchange", follow);
addEventListener("resize", () => draw());
addEventListener("plotpointer", () => draw());
follow();
