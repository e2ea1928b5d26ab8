// Which charts the page has, and what feeds them.

import { Chart } from "./chart.js";
import { note, signed } from "./dom.js";
import { placing, points, reference, secondsAt } from "./series.js";

const SHARE = { format: (share) => `${+(100 * share).toPrecision(4)}%`, tick: (share) => `${+(100 * share).toPrecision(3)}%` };

// A chart with `value` overlays the runs. One with `parts` shows the chosen run alone, if it has the metric that
// the chart `needs`. A chart without points is hidden, so each method's page has only its own.
const CHARTS = {
  learning: [
    { title: "Reward", hint: "The mean over sampled moves.", value: "reward_mean", fromZero: false },
    { title: "Reward terms", hint: "The terms of the reward, before their weights.",
      parts: { quality: "reward_quality", mate: "reward_mate", repetition: "reward_repetition" } },
    { title: "Centipawns lost", hint: "Against the engine's best legal move, on a sample of groups.", value: "centipawns_lost" },
    { title: "Reward model and Stockfish", hint: "Centipawns lost on the audited groups. If only the model's line falls, the policy is gaming it.",
      parts: { "reward model": "model_centipawns_lost", Stockfish: "centipawns_lost" }, needs: "model_centipawns_lost" },
    { title: "Loss", hint: "On the training data, and on examples kept from it.",
      parts: { training: "loss", "held out": "held_out_loss" }, needs: "held_out_loss" },
    { title: "Top-1", hint: "How often the likeliest move is the one that was played.", ...SHARE,
      parts: { training: "top1", "held out": "held_out_top1", "a random move": "held_out_chance" }, needs: "top1" },
    { title: "Pairs in order", hint: "How often the chosen move is preferred.", ...SHARE, fromZero: false,
      parts: { training: "accuracy", "held out": "held_out_accuracy", "the reference": "held_out_reference_accuracy" } },
    { title: "Margin", hint: "The chosen move's lead over the rejected one; in DPO, beyond the reference's.",
      parts: { training: "margin", "held out": "held_out_margin" } },
    { title: "KL", hint: "The distance from the reference.", value: "kl" },
    { title: "Entropy", hint: "In nats. Near 0 the policy has stopped exploring.", value: "entropy" },
    { title: "Flat groups", hint: "Groups whose rewards are all equal.", value: "flat_share", ...SHARE },
    { title: "Clipped samples", hint: "Samples whose ratio was clipped.", value: "clip_share", ...SHARE },
    { title: "Plays the engine's move", hint: "In the warm start.", value: "engine_agreement", ...SHARE },
    { title: "Gradient norm", hint: "Before clipping. The dashed line ends the warm start.", value: "gradient_norm" },
  ],
  system: [
    { title: "Groups a second", hint: "Trained on or flat.", value: "groups_per_second" },
    { title: "Examples a second", hint: "Positions or pairs trained on, outside GRPO.", value: "positions_per_second" },
    { title: "Policy lag", hint: "Steps between sampling a group and training on it.", value: "policy_lag_steps" },
    { title: "Actors' time", hint: "Where the actors' time goes. In the rest they wait.", ...SHARE,
      parts: { engine: "actor_engine_share", inference: "actor_inference_share" } },
    { title: "Learner busy", hint: "The share of its time in which it trains, and does not wait for data.", value: "learner_busy_share", ...SHARE },
  ],
};

function ratings(run, axis) {
  const place = placing(run, axis);
  const point = (step, y, low, high, full) => ({ x: place(step, secondsAt(run, step)), step, y, low, high, full });
  const played = run.matches.map((match) => point(match.step, match.elo, match.elo_low, match.elo_high, match.promoted));
  return played.length ? [point(reference(run)?.step ?? 0, 0, 0, 0), ...played].filter(({ x }) => Number.isFinite(x)) : [];
}

export class Charts {
  constructor(zoom) {
    const add = (section, plan) => new Chart(document.getElementById(section), { ...plan, zoom });
    this.strength = add("strength", {
      title: "Elo against the reference", hint: "Each checkpoint's match against the policy that it was trained from.",
      format: (elo) => signed(elo), tick: (elo) => signed(elo), height: 240,
    });
    this.strength.figure.append(note("The band is the 95% interval. The dots were promoted to best."));
    this.metrics = Object.entries(CHARTS).flatMap(([section, all]) => all.map((plan) => [plan, add(section, plan)]));
  }

  draw(runs, chosen, view) {
    const [{ axis }, isOverlay] = [view, runs.length > 1];
    const overlay = (of) => runs.map((run) => ({ ...run.look, name: isOverlay && run.label, points: of(run) }));
    const start = reference(chosen);
    const mark = start && placing(chosen, axis)(start.step, start.manifest.progress.seconds);
    // Beside other runs a colour means a run, so the parts of one have none, and differ in their dashes.
    const part = ([name, metric], at) =>
      ({ name, colour: isOverlay ? "-none" : at, dash: isOverlay ? at : 0, points: points(chosen, metric, axis) });
    this.strength.set(overlay((run) => ratings(run, axis)), view);
    for (const [{ value, parts, needs }, chart] of this.metrics) {
      if (value) chart.set(overlay((run) => points(run, value, axis)), view, { mark });
      else chart.set(needs && !chosen.series[needs] ? [] : Object.entries(parts).map(part), view, { mark, owner: isOverlay ? `${chosen.label} only` : "" });
    }
  }
}
