// The page's words and tables: the three answers, diagnoses, workers and checkpoints.

import { duration, html, interval, note, percent, quoted, show, signed, table, whole } from "./dom.js";

const PHASES = { warm_start: "Warm start", stored_scores: "Warm start on stored scores", reference: "Reference", grpo: "GRPO", imitation: "Imitation", dpo: "DPO", reward_model: "Reward model" };
const UNITS = { grpo: "groups", dpo: "pairs", reward_model: "pairs" };
const STATES = {
  starting: "Starting", training: "Training", waiting: "Waiting for data", last_matches: "Playing the last matches",
  finished: "Finished", stopped: "Stopped", unreachable: "Unreachable",
};
const part = (id) => document.getElementById(id);

export const stateOf = (run) => STATES[run.state] ?? run.state;

const card = (question, answer, tone, ...details) =>
  html("div", { class: "card" }, html("h3", {}, question), html("p", { class: `big ${tone}` }, answer), ...details);

const download = (run, step) =>
  run.isServed && html("a", { href: `api/runs/${run.key}/checkpoints/${step}`, "aria-label": `Download checkpoint ${step}` }, "download");

/** Text between backticks. A backtick within its shell quotes belongs to a file's name. */
const CODE = /`((?:'[^']*'|"(?:\\.|[^"\\])*"|[^`'"])*)`/;
const withCode = (text) => text.split(CODE).map((part, at) => (at % 2 ? html("code", {}, part) : part));

const stronger = ({ verdict: { answer, tone, evidence }, plays_matches }) =>
  card(plays_matches ? "Is it getting stronger?" : "Is it learning?", answer, tone, note(evidence));

function doing(run) {
  const { state, status, rate } = run;
  const facts = [
    `${state === "unreachable" ? "Last seen: " : ""}${PHASES[status.phase]}, step ${whole(status.step)}`,
    rate !== null && `${whole(rate)} ${UNITS[status.phase] ?? "positions"}/s`,
    status.seconds_left === null ? `${duration(status.seconds)} spent` : `${duration(status.seconds_left)} left`,
  ];
  return card("What is it doing?", stateOf(run), state === "unreachable" ? "bad" : "", note(facts.filter(Boolean).join(" · ")),
    state === "stopped" && run.checkpoints.length > 0 && note("Repeating its command resumes it."),
    html("progress", { value: status.done, "aria-label": "Share of the budget spent" }));
}

function toPull(run) {
  const [question, { choice }] = ["Which checkpoint should I pull?", run.verdict];
  if (!choice) return card(question, "None yet", "", note(run.checkpoints.length ? "No match has chosen one." : "None has been saved."));
  return card(question, [`Step ${whole(choice.step)} `, download(run, choice.step)], "", note(choice.reason),
    html("code", { class: "faint" }, `outply checkpoints pull ${quoted(`${run.path}@${choice.selector}`)} --out ${choice.selector}.safetensors`));
}

function workers({ status, state }) {
  const row = (worker) => {
    const share = (seconds) => (worker.role === "actor" && worker.seconds ? percent(seconds / worker.seconds) : "");
    const standing = worker.lost ? html("span", { class: "bad" }, `gone: ${worker.lost}`)
      : state === "unreachable" ? "not known" : worker.streams ? "connected" : "left";
    return [worker.name, worker.role, standing, duration(worker.seconds),
      `${whole(worker.delivered)} ${worker.role === "actor" ? "positions" : "games"}`,
      whole(worker.rejected), share(worker.engine_seconds), share(worker.inference_seconds)];
  };
  return table(["Worker", "Role", "State", "Time", "Delivered", "Rejected", "Engine", "Inference"], status.workers.map(row),
    status.workers.map(({ role, name }) => `${role} ${name}`));
}

function checkpoints(run) {
  if (!run.checkpoints.length) return note("No checkpoint has been saved.");
  const matchOf = ({ step, evaluation }) => run.matches.some((match) => match.step === step) && evaluation;
  const ofMatch = (describe) => (entry) => matchOf(entry) && describe(matchOf(entry));
  const columns = Object.entries({
    Checkpoint: ({ step, best }) => (best ? html("b", {}, `Step ${whole(step)} (best)`) : `Step ${whole(step)}`),
    Model: ({ step }) => download(run, step),
    Phase: ({ manifest }) => PHASES[manifest.phase],
    Elo: ofMatch((match) => signed(match.elo)),
    "95% interval": ofMatch(interval),
    "Won–drawn–lost": ofMatch((match) => `${match.wins}–${match.draws}–${match.losses}`),
    Ladder: (entry) => {
      const ladder = entry.rating?.ladder ?? entry.ladder;
      return ladder?.bounded && `${whole(ladder.elo)} (${ladder.engine}${ladder.scale ? "" : ", on its own scale"})`;
    },
    Puzzles: ({ puzzles }) => puzzles && percent(puzzles.accuracy),
    "SHA-256": ({ sha256 }) => html("code", { title: sha256 }, sha256.slice(0, 12)),
  }).filter(([, cell]) => run.checkpoints.some(cell));
  const entries = run.checkpoints.toReversed();
  return table(columns.map(([heading]) => heading), entries.map((entry) => columns.map(([, cell]) => cell(entry) || "–")), entries.map(({ step }) => step));
}

export function drawSummary(run) {
  part("answers").dataset.state = run.state;
  show(part("answers"), stronger(run), doing(run), toPull(run));
  show(part("diagnoses"), run.diagnoses.map(({ id, learning, finding, remedy }) =>
    html("li", { class: learning ? "card learning" : "card", "data-id": id, "data-key": id }, html("b", {}, finding), withCode(` ${remedy}`))));
  part("workers").hidden = !run.status.workers.length;
  show(part("workers"), workers(run));
  show(part("checkpoints"), checkpoints(run));
}
