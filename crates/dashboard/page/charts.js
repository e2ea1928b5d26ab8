// Which charts the page has, and what feeds them.

import { Chart } from "./chart.js";
import { note, percent, signed } from "./dom.js";

const rest = (...parts) => (row) => Math.max(0, parts.reduce((left, part) => left - row[part], 1));

// A chart with `value` overlays the runs. One with `parts` shows the chosen run alone.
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
    { title: "Top-1", hint: "How often the likeliest move is the one that was played.", format: percent,
      parts: { training: "top1", "held out": "held_out_top1" } },
    { title: "Pairs in order", hint: "How often the chosen move is preferred.", format: percent, fromZero: false,
      parts: { training: "accuracy", "held out": "held_out_accuracy" } },
    { title: "Margin", hint: "The chosen move's lead over the rejected one; in DPO, beyond the reference's.",
      parts: { training: "margin", "held out": "held_out_margin" } },
    { title: "KL", hint: "The distance from the reference.", value: "kl" },
    { title: "Entropy", hint: "In nats. Near 0 the policy has stopped exploring.", value: "entropy" },
    { title: "Flat groups", hint: "Groups whose rewards are all equal.", value: "flat_share", format: percent },
    { title: "Clipped samples", hint: "Samples whose ratio was clipped.", value: "clip_share", format: (share) => `${+(100 * share).toFixed(2)}%` },
    { title: "Plays the engine's move", hint: "In the warm start.", value: "engine_agreement", format: percent, isWarmStart: true },
    { title: "Gradient norm", hint: "Before clipping. The dashed line ends the warm start.", value: "gradient_norm" },
  ],
  system: [
    { title: "Groups a second", hint: "Trained on or flat; for other methods, positions or pairs.",
      value: (row) => row.groups_per_second ?? row.positions_per_second },
    { title: "Policy lag", hint: "Steps between sampling a group and training on it.", value: "policy_lag_steps", isOptional: true },
    { title: "Actors' time", hint: "Where the actors' time goes.", format: percent, isOptional: true,
      parts: { engine: "actor_engine_share", inference: "actor_inference_share", waiting: rest("actor_engine_share", "actor_inference_share") } },
    { title: "Learner's time", hint: "Where the learner's time goes.", format: percent,
      parts: { training: "learner_busy_share", waiting: rest("learner_busy_share") } },
  ],
};

const strength = new Chart(document.getElementById("strength"), {
  title: "Elo against the reference, by step",
  hint: "Each checkpoint's match against the policy that it was trained from.",
  format: signed, height: 240, empty: "Matches begin once a checkpoint follows the reference.",
});
strength.figure.append(note("The band is the 95% interval. Filled points were promoted to best."));
const charts = Object.entries(CHARTS).flatMap(([section, all]) =>
  all.map((plan) => [plan, new Chart(document.getElementById(section), { isOptional: plan.value !== "gradient_norm" && section === "learning", ...plan })]));

function points(run, value) {
  const read = typeof value === "function" ? value : (row) => row[value];
  return run.history.map((row) => ({ x: row.step, y: read(row) })).filter((point) => Number.isFinite(point.y));
}

const reference = (run) => run.checkpoints.find((each) => each.manifest.phase === "reference")?.step;

function ratings(run) {
  const played = run.matches.map((match) => ({ x: match.step, y: match.elo, low: match.elo_low, high: match.elo_high, full: match.promoted }));
  return played.length ? [{ x: reference(run) ?? 0, y: 0, low: 0, high: 0 }, ...played] : [];
}

export function drawCharts(runs, chosen) {
  const overlay = (line) => runs.map((run, colour) => ({ name: runs.length > 1 && run.name, colour, ...line(run) }));
  const marks = [reference(chosen)];
  strength.set(overlay((run) => ({ points: ratings(run), dots: true })), []);
  for (const [{ value, parts, isWarmStart, needs }, chart] of charts) {
    const part = ([name, read], colour) => ({ name, colour, points: points(chosen, read) });
    const lines = parts ? Object.entries(parts).map(part) : overlay((run) => ({ points: points(run, value) }));
    const isMoot = (isWarmStart && chosen.status.phase !== "warm_start") || (needs && !points(chosen, needs).length);
    chart.set(isMoot ? [] : lines, marks);
  }
}
