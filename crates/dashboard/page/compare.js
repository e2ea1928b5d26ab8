// Several runs side by side. Runs whose settings differ only in the seed form an arm, and share a colour.

import { swatch } from "./chart.js";
import { html, interval, note, show, signed, table } from "./dom.js";

const COLOURS = 8;
const section = document.getElementById("comparison");

const text = (value) => (value === undefined ? "–" : typeof value === "string" ? value : JSON.stringify(value));

function differing(runs) {
  const keys = new Set(runs.flatMap((run) => Object.keys(run.settings)));
  return [...keys].filter((key) => key !== "seed" && new Set(runs.map((run) => text(run.settings[key]))).size > 1).sort();
}

function armsOf(runs) {
  const keys = differing(runs);
  return [...Map.groupBy(runs, (run) => JSON.stringify(keys.map((key) => run.settings[key]))).values()];
}

/** Gives each run a `look` and a `label`, which is its name without the folder that all of them are in. */
export function dress(runs) {
  const arms = armsOf(runs);
  (arms.length > 1 ? arms : runs.map((run) => [run])).forEach((arm, at) =>
    arm.forEach((run, seed) => (run.look = { colour: at % COLOURS, dash: seed + Math.floor(at / COLOURS) })));
  const folder = runs[0].name.slice(0, runs[0].name.search(/[^/]+\/*$/));
  const isShared = runs.length > 1 && runs.every((run) => run.name.startsWith(folder));
  for (const run of runs) run.label = isShared ? run.name.slice(folder.length) : run.name;
}

export function drawComparison(runs, stateOf) {
  section.hidden = runs.length < 2;
  if (section.hidden) return;
  const [keys, hashes] = [differing(runs), runs.map((run) => run.reference_tensors)];
  // The results come first, since a long list of settings would push them out of sight.
  const row = (run, seed) => {
    const { gain, latest, answer, tone } = run.verdict;
    return [
      html("span", {}, swatch(run.look), run.label), html("span", { class: tone }, answer), gain ? interval(gain) : "–", latest ? signed(latest.elo) : "–",
      stateOf(run), html("code", {}, run.reference_tensors?.slice(0, 8) ?? "–"), ...keys.map((key) => (seed ? "" : text(run.settings[key]))), text(run.settings.seed),
    ];
  };
  const body = table(["Run", "Stronger?", "95% interval", "Newest checkpoint", "State", "Reference", ...keys, "Seed"], armsOf(runs).flatMap((arm) => arm.map(row)));
  const known = new Set(hashes.filter(Boolean));
  const scale = known.size > 1 ? "These runs have different references. Each Elo is a gain over the run's own, so a larger one need not be the stronger policy."
    : hashes.every(Boolean) ? "These runs share one reference, so their Elo figures are on one scale."
    : "Not every run has a reference.";
  show(section.lastElementChild, note(scale), !keys.length && note("Their settings are the same, apart from the seed."), body);
}
