// The page's words and tables: the three answers, diagnoses, workers and checkpoints.

import { html, interval, note, percent, show, signed, table, whole } from "./dom.js";

const PHASES = { warm_start: "Warm start", reference: "Reference", grpo: "GRPO", imitation: "Imitation", dpo: "DPO", reward_model: "Reward model" };
const part = (id) => document.getElementById(id);

const card = (question, answer, tone, ...details) =>
  html("div", { class: "card" }, html("h3", {}, question), html("p", { class: `big ${tone}` }, answer), ...details);

const download = (index, step, text) =>
  html("a", { href: `api/runs/${index}/checkpoints/${step}`, "aria-label": `Download checkpoint ${step}` }, text);

const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function duration(seconds) {
  const [unit, length] = seconds < 120 ? ["s", 1] : seconds < 7200 ? ["min", 60] : ["h", 3600];
  return `${Math.round(seconds / length)} ${unit}`;
}

function stronger({ matches, status, history }) {
  const [question, last] = ["Is it getting stronger?", matches.at(-1)];
  const score = history.map((row) => row.held_out_top1 ?? row.held_out_accuracy ?? row.held_out_engine_agreement).findLast(Number.isFinite);
  if (!last && score !== undefined) {
    return card(question, `${percent(score)} right`, "", note("Of the held-out examples. No match has been played."));
  }
  if (!last) {
    const why = status.phase === "warm_start" ? "Matches begin after the warm start." : "No checkpoint has played the reference.";
    return card(question, "Not known yet", "", note(why));
  }
  const [word, tone] = last.elo_low > 0 ? ["Yes", "good"] : last.elo_high < 0 ? ["No", "bad"] : ["Not proven", ""];
  return card(question, `${word}: ${signed(last.elo)} Elo`, tone,
    note(`95% interval ${interval(last)}, from ${whole(last.games)} games of step ${whole(last.step)} against the reference.`));
}

function waiting({ status, diagnoses, now }) {
  const has = (id) => diagnoses.some((each) => each.id === id);
  const training = has("no_actor") ? "An actor" : has("actor_bound") ? "The actors" : has("learner_bound") ? "The learner" : "Nothing: it is training";
  const answer = { training, evaluating: "The last matches", finished: "Nothing: it has finished", stopped: "A restart: it has stopped" };
  const rate = status.activity === "training" && now?.groups_per_second;
  const facts = [
    `${PHASES[status.phase]}, step ${whole(status.step)}`,
    rate && `${whole(rate)} groups/s`,
    status.activity === "training" && status.seconds_left ? `${duration(status.seconds_left)} left` : `${duration(status.seconds)} trained`,
  ];
  return card("What is it waiting for?", answer[status.activity], "",
    note(facts.filter(Boolean).join(" · ")), html("progress", { value: status.done, "aria-label": "Share of the budget spent" }));
}

function toPull({ name, checkpoints, status }, index) {
  const [question, best] = ["Which checkpoint should I pull?", checkpoints.find((each) => each.best)];
  if (!best && status.activity === "finished" && status.phase !== "grpo" && checkpoints.length) {
    const { step } = checkpoints.at(-1);
    return card(question, [`Step ${whole(step)} `, download(index, step, "download")], "", note("The last one; it has played no match."),
      html("code", { class: "faint" }, `outply checkpoints pull ${quoted(`${name}@latest`)} --out model.safetensors`));
  }
  if (!best) return card(question, "None yet", "", note("No checkpoint has been evaluated."));
  return card(question, [`Step ${whole(best.step)} `, download(index, best.step, "download")], "",
    best.manifest.phase === "reference" && note("That is the reference: nothing has beaten it."),
    html("code", { class: "faint" }, `outply checkpoints pull ${quoted(`${name}@best`)} --out best.safetensors`));
}

function workers({ status, live }) {
  if (!status.workers.length) return note("No worker has connected.");
  const row = (worker) => {
    const share = (seconds) => (worker.role === "actor" && worker.seconds ? percent(seconds / worker.seconds) : "");
    const state = worker.lost ? html("span", { class: "bad" }, `gone: ${worker.lost}`) : live && worker.streams ? "connected" : "left";
    return [worker.name, worker.role, state, duration(worker.seconds),
      `${whole(worker.delivered)} ${worker.role === "actor" ? "positions" : "games"}`,
      whole(worker.rejected), share(worker.engine_seconds), share(worker.inference_seconds)];
  };
  return table(["Worker", "Role", "State", "Time", "Delivered", "Rejected", "Engine", "Inference"], status.workers.map(row));
}

function checkpoints(run, index) {
  if (!run.checkpoints.length) return note("No checkpoint has been saved yet.");
  const row = ({ step, best, manifest, evaluation: match, ladder, puzzles, sha256 }) => [
    best ? html("b", {}, `${whole(step)} (best)`) : whole(step), download(index, step, "download"), PHASES[manifest.phase],
    match ? signed(match.elo) : "–", match ? interval(match) : "–", match ? `${match.wins}–${match.draws}–${match.losses}` : "–",
    ladder?.bounded ? whole(ladder.elo) : "–", puzzles ? percent(puzzles.accuracy) : "–", html("code", { title: sha256 }, sha256.slice(0, 12)),
  ];
  const headings = ["Step", "Model", "Phase", "Elo", "95% interval", "Won–drawn–lost", "Ladder", "Puzzles", "SHA-256"];
  return table(headings, run.checkpoints.toReversed().map(row));
}

export function drawSummary(run, index) {
  show(part("answers"), stronger(run), waiting(run), toPull(run, index));
  show(part("diagnoses"), run.diagnoses.map(({ id, learning, finding, remedy }) =>
    html("li", { class: learning ? "card learning" : "card", "data-id": id }, html("b", {}, finding), ` ${remedy}`)));
  show(part("workers"), workers(run));
  show(part("checkpoints"), checkpoints(run, index));
}
