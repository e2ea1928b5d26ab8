// The points of each run's metrics, and where they lie on the chosen x-axis. A point is [step, seconds, value].

import { firstPatience, get } from "./feed.js";

const loaded = new Map();

export const reference = (run) => run.checkpoints.find((each) => each.manifest.phase === "reference");

/** Asks for `what` again only when its `version` has changed, or if the server had not read all of it. */
async function load(what, version, path) {
  const known = loaded.get(what);
  if (known?.version !== version || known.is_partial) loaded.set(what, { version, ...(await get(path, known ? undefined : firstPatience())) });
  return loaded.get(what);
}

/** Sets `run.series`, and `run.detail` if `view` is zoomed to a stretch that has rows missing from it. */
export async function loadSeries(run, { axis, zoom }) {
  const [path, newest] = [`api/runs/${run.key}/series`, JSON.stringify(run.now)];
  const { series, is_partial } = await load(path, newest, path);
  Object.assign(run, { series, is_partial, detail: null });
  const start = axis === "since" ? reference(run)?.step : 0;
  if (!zoom || start === undefined || is_partial) return;
  const [by, from, to] = [axis === "seconds" ? "seconds" : "step", zoom[0] + start, zoom[1] + start];
  const query = new URLSearchParams({ axis: by, from, to });
  run.detail = (await load(`${path} zoomed`, `${query} ${run.now?.[by] > to || newest}`, `${path}?${query}`)).series;
}

/** A function from a step and its seconds to x. Before the reference there are no steps since it. */
export function placing(run, axis) {
  const start = reference(run)?.step;
  return { step: (step) => step, seconds: (_, seconds) => seconds, since: (step) => (step >= start ? step - start : NaN) }[axis];
}

/** The run's seconds at a step, between those of the nearest rows. */
export function secondsAt(run, step) {
  const saved = run.checkpoints.find((each) => each.step === step);
  if (saved) return saved.manifest.progress.seconds;
  const rows = run.series.loss ?? [];
  const [before, after] = [rows.findLast(([at]) => at <= step) ?? [0, 0], rows.find(([at]) => at > step)];
  return after ? before[1] + ((after[1] - before[1]) * (step - before[0])) / (after[0] - before[0]) : before[1];
}

export function points(run, metric, axis) {
  const place = placing(run, axis);
  const all = (run.detail?.[metric] ?? run.series[metric] ?? []).map(([step, seconds, y]) => ({ x: place(step, seconds), step, y }));
  return all.filter((point, at) => Number.isFinite(point.x) && point.x !== all[at + 1]?.x);
}
