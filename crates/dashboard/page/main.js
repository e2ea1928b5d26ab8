// Keeps the page up to date, and says so when it cannot.

import { swatch } from "./chart.js";
import { Charts } from "./charts.js";
import { drawComparison, dress } from "./compare.js";
import { drawCurves } from "./curves.js";
import { button, html, quoted, show } from "./dom.js";
import { FinalSnapshot, Refusal, firstPatience, get } from "./feed.js";
import { drawViewers, loadViewers } from "./inspect.js";
import { drawPlay } from "./play.js";
import { loadSeries } from "./series.js";
import { drawSummary, stateOf } from "./summary.js";

const REFRESH_MS = 2000;
/** While a long history is being read, each answer brings more of it. */
const READING_MS = 100;
const [trouble, tabs, axis, zoomOut, partial] = ["trouble", "runs", "axis", "zoom-out", "partial"].map((id) => document.getElementById(id));
// The menu is asked each time, because a browser restores its choice after Back, and says nothing.
const view = { get axis() { return axis.value; }, zoom: null };
const charts = new Charts(zoom);
let [runs, sweep, chosenKey] = [[], null, sessionStorage.getItem("run")];
/** When the server last answered, and what has gone wrong since. */
let [heard, fault] = [null, null];
/** Counts what was begun, so that an answer that comes late cannot replace a newer one. */
let turn = 0;

const chosenOf = (all) => all.find((run) => run.key === chosenKey) ?? all[0];

/** Out of contact, a run that had ended stays as it was. Of any other, only the past is known. */
function asKnown(run) {
  if (!fault || !run.live) return { ...run, isServed: !fault };
  const evidence = `At ${heard.toLocaleTimeString()} the answer was "${run.verdict.answer}". Later matches may have changed it.`;
  const choice = run.verdict.choice && { ...run.verdict.choice, reason: "That was so when the run was last seen." };
  return {
    ...run, state: "unreachable", isServed: false, rate: null, diagnoses: [], status: { ...run.status, seconds_left: null },
    verdict: { answer: "Not known", tone: "plain", evidence, choice },
  };
}

function drawTrouble() {
  trouble.hidden = !fault;
  if (!fault) return;
  const isLive = runs.some((run) => run.live) || !heard;
  const cause = fault instanceof Refusal ? `The server reports: ${fault.message}`
    : isLive ? "The server does not answer: it has been killed, or it is hung or out of reach." : "The server has closed.";
  trouble.className = isLive || fault instanceof Refusal ? "card bad" : "card";
  show(trouble, cause, heard && [` This page is as of ${heard.toLocaleTimeString()}. To see the run as it is now, download or play: `,
    html("code", {}, `outply dashboard ${quoted(chosenOf(runs).path)}`)]);
}

function drawTabs(known, chosen) {
  if (known.length === 1) return show(tabs, chosen.name);
  const choose = (key) => () => {
    chosenKey = key;
    sessionStorage.setItem("run", key);
    if (fault) draw();
    refresh();
  };
  show(tabs, known.map((run) => button([swatch(run.look), run.label], choose(run.key), { "data-key": run.key, "aria-pressed": run === chosen })));
}

function draw() {
  drawTrouble();
  if (!runs.length) return;
  const known = runs.map(asKnown);
  const chosen = chosenOf(known);
  dress(known);
  document.title = `${stateOf(chosen)} · ${chosen.name} · outply`;
  zoomOut.hidden = !view.zoom;
  partial.hidden = !runs.some((run) => run.is_partial);
  show(partial, `The history ${fault ? "was not read in full" : "is still being read"}, so a peak may be missing.`);
  drawTabs(known, chosen);
  drawSummary(chosen);
  drawCurves(sweep, known);
  drawComparison(known, stateOf);
  charts.draw(known, chosen, view);
  drawViewers(chosen);
  drawPlay(chosen);
}

const finalSnapshot = new FinalSnapshot((last) => {
  [runs, heard, fault] = [last, new Date(), new Error("closed")];
  turn++;
  draw();
});

async function refresh() {
  const mine = ++turn;
  try {
    const fresh = await get("api/briefs", heard ? undefined : firstPatience());
    finalSnapshot.await();
    [sweep] = await Promise.all([get("api/sweep"), loadViewers(chosenOf(fresh)), ...fresh.map((run) => loadSeries(run, view))]);
    if (mine === turn) [runs, heard, fault] = [fresh, new Date(), null];
  } catch (error) {
    if (mine === turn) fault = error;
  }
  if (mine === turn) draw();
}

async function keepRefreshing() {
  try {
    if (!document.hidden || !heard) await refresh();
    else if (runs.some((run) => run.live)) finalSnapshot.await();
  } finally {
    setTimeout(keepRefreshing, partial.hidden || fault ? REFRESH_MS : READING_MS);
  }
}

function zoom(stretch) {
  view.zoom = stretch;
  if (!stretch) runs.forEach((run) => (run.detail = null));
  draw();
  refresh();
}

zoomOut.addEventListener("click", () => zoom(null));
axis.addEventListener("change", () => zoom(null));
document.addEventListener("visibilitychange", () => document.hidden || refresh());

const { style } = document.documentElement;
style.colorScheme = localStorage.getItem("scheme") ?? "";
document.getElementById("theme").addEventListener("click", () => {
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  localStorage.setItem("scheme", style.colorScheme);
  draw();
});
keepRefreshing();
