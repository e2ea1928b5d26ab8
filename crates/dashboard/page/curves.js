// A sweep's learning curves: each arm's Elo against the common opponent, with its band across seeds.

import { Chart } from "./chart.js";
import { note, signed } from "./dom.js";

const section = document.getElementById("curves");
const lastPart = (path) => path.replace(/\/+$/, "").split("/").at(-1);

const charts = [["step", "steps"], ["core_minutes", "core-minutes"]].map(([axis, name]) => {
  const view = { axis, zoom: null };
  const chart = new Chart(section.lastElementChild, {
    title: `Elo by ${name}`, hint: "Each arm's mean over its seeds.", format: (elo) => signed(elo), tick: (elo) => signed(elo), height: 240,
    zoom: (stretch) => chart.set(chart.lines, Object.assign(view, { zoom: stretch }), { owner: chart.owner.textContent }),
  });
  chart.figure.append(note("A band is the 95% interval over an arm's seeds."));
  return [chart, view];
});

/** An arm has the colour of its runs. */
export function drawCurves(sweep, runs) {
  section.hidden = !sweep;
  if (!sweep) return;
  const line = (arm, at, axis) => ({
    colour: runs.find((run) => arm.runs.map(lastPart).includes(lastPart(run.name)))?.look.colour ?? at % 8, dash: 0,
    name: Object.entries(arm.settings).map(([key, value]) => `${key}=${value}`).join(" "),
    points: arm.curve.map(({ elo, elo_low, elo_high, ...place }) => ({ x: place[axis], step: place.step, y: elo, low: elo_low, high: elo_high, full: true })),
  });
  for (const [chart, view] of charts) chart.set(sweep.arms.map((arm, at) => line(arm, at, view.axis)), view, { owner: `against ${sweep.opponent}` });
}
