// A board on which to play a checkpoint, or to see what it thinks of a position. The server knows the rules.

import { blackToMove, board } from "./board.js";
import { button, html, note, show, whole } from "./dom.js";
import { Refusal, get } from "./feed.js";

const ARROWS = 3;
/** The first answer waits for the model to load. */
const PATIENCE_MS = 60_000;
const PROMOTIONS = { q: "Queen", r: "Rook", b: "Bishop", n: "Knight" };
const element = document.getElementById("play");
const chance = (probability) => `${(100 * probability).toFixed(1)}%`;

let run = null;
/** The first FEN, and each move since with the FEN before it and whether the checkpoint chose it. */
let game = { fen: "", plies: [] };
/** The server's answer about the game's last position, and the square of the piece in hand. */
let [opinion, held] = [null, null];
let turn = 0;

const option = (value, text) => html("option", { value }, text);
const checkpoint = html("select", { "aria-label": "Checkpoint to play", change: () => ask(game) });
const side = html("select", { "aria-label": "Your side", change: () => ask(game) },
  option("w", "You play White"), option("b", "You play Black"), option("", "You move both sides"));
const level = html("select", { "aria-label": "Its level", change: () => ask(game) });
const fen = html("input", { type: "text", "aria-label": "FEN", placeholder: "Paste a FEN", spellcheck: "false" });
const [picture, promotion, record] = [html("div", { click: pick }), html("div", { class: "controls" }), html("p", { class: "faint" })];
const [message, candidates] = [html("p", { role: "status" }), html("div", { class: "candidates" })];
const [absent, replaced] = [note(""), note("")];
const table = html("div", {},
  html("div", { class: "controls" }, checkpoint, level, side, button("New game", () => ask({ fen: "", plies: [] })), button("Take back", takeBack)),
  html("form", { class: "controls", submit: setPosition }, fen, html("button", {}, "Set position")),
  html("div", { class: "pair" }, html("div", {}, picture, promotion), html("div", {}, message, candidates, record)));
element.append(absent, replaced, table);

const isCheckpointsTurn = (position) => side.value !== "" && blackToMove(position) !== (side.value === "b");

/** Makes `next` the game, if the server accepts it, and lets the checkpoint move if it is its turn. */
async function ask(next, isPasted = false) {
  const mine = ++turn;
  const query = new URLSearchParams({ fen: next.fen, moves: next.plies.map((ply) => ply.uci).join(" ") });
  drawLevels();
  if (level.value) query.set("elo", level.value);
  element.ariaBusy = true;
  try {
    const answer = await get(`api/runs/${run.key}/checkpoints/${checkpoint.value}/moves?${query}`, AbortSignal.timeout(PATIENCE_MS));
    if (mine !== turn) return;
    [game, opinion, held] = [next, answer, null];
    if (isPasted && side.value) side.value = blackToMove(answer.fen) ? "b" : "w";
    draw();
    if (opinion.moves.length && isCheckpointsTurn(opinion.fen)) return play(opinion.moves.find(({ uci }) => uci === opinion.choice), true);
  } catch (error) {
    if (mine !== turn) return;
    show(message, html("span", { class: "bad" }, error instanceof Refusal ? error.message : "The server does not answer."));
  }
  element.ariaBusy = false;
}

const play = (move, byCheckpoint = false) => ask({ ...game, plies: [...game.plies, { ...move, before: opinion.fen, byCheckpoint }] });

/** Round ratings within the chosen checkpoint's dial. */
function drawLevels() {
  const [before, dial] = [level.value, run.checkpoints.find(({ step }) => `${step}` === checkpoint.value)?.rating?.dial];
  const ratings = [];
  if (dial) for (let elo = Math.ceil(dial[0].elo / 100 - 1) * 100; elo >= Math.max(100, dial.at(-1).elo); elo -= 100) ratings.push(`${elo}`);
  show(level, option("", dial ? `Full strength (${whole(dial[0].elo)})` : "Full strength"), ratings.map((elo) => option(elo, `Elo ${elo}`)),
    !dial && html("option", { disabled: "" }, "For other levels: outply checkpoints rate"));
  level.value = ratings.includes(before) ? before : "";
}

function takeBack() {
  ask({ ...game, plies: game.plies.slice(0, Math.max(0, game.plies.findLastIndex((ply) => !ply.byCheckpoint))) });
}

/** A pasted position is for looking at, so the checkpoint does not move from it at once. */
function setPosition(event) {
  event.preventDefault();
  ask({ fen: fen.value, plies: [] }, true);
}

function pick(event) {
  const square = event.target.closest("[data-square]")?.dataset.square;
  if (!square || element.ariaBusy === "true") return;
  const moves = opinion.moves.filter(({ uci }) => uci.startsWith(`${held}${square}`));
  if (moves.length === 1) return play(moves[0]);
  if (moves.length) {
    const choice = ([letter, name]) => button(name, () => play(moves.find(({ uci }) => uci[4] === letter)));
    return promotion.replaceChildren("Promote to", ...Object.entries(PROMOTIONS).map(choice));
  }
  held = square !== held && opinion.moves.some(({ uci }) => uci.startsWith(square)) ? square : null;
  draw();
}

function draw() {
  const [{ moves, outcome }, last] = [opinion, game.plies.at(-1)];
  const targets = moves.filter(({ uci }) => uci.startsWith(held)).map(({ uci }) => uci.slice(2, 4));
  const marked = held ? [held, ...targets] : (last?.uci.match(/[a-h]\d/g) ?? []);
  const arrows = held ? [] : moves.slice(0, ARROWS).map(({ uci, probability }) => ({ uci, tone: "level", weight: probability }));
  show(picture, board(opinion.fen, arrows, side.value === "b", marked));
  promotion.replaceChildren();
  const winner = { "1-0": "White wins", "0-1": "Black wins" }[outcome?.result] ?? "A draw";
  show(message, last?.byCheckpoint && `The checkpoint played ${last.san}, to which it gave ${chance(last.probability)}. `,
    outcome ? html("b", {}, `${winner} by ${outcome.reason}.`)
      : `${blackToMove(opinion.fen) ? "Black" : "White"} to move. These are the checkpoint's probabilities; choose a move here or on the board.`);
  const hadFocus = candidates.contains(document.activeElement);
  candidates.replaceChildren(...moves.map((move) => button([html("b", {}, move.san), ` ${chance(move.probability)}`], () => play(move))));
  if (hadFocus) candidates.firstChild?.focus({ preventScroll: true });
  const numbered = ({ before, san }, at) => (!blackToMove(before) ? `${before.split(" ")[5]}. ${san}` : at ? san : `${before.split(" ")[5]}… ${san}`);
  show(record, game.plies.map(numbered).join(" "));
}

export function drawPlay(chosen) {
  const isAnother = chosen.key !== run?.key;
  run = chosen;
  element.parentElement.hidden = run.method === "reward-model";
  table.hidden = element.parentElement.hidden || !run.checkpoints.length || !run.isServed;
  absent.hidden = !table.hidden;
  show(absent, run.isServed ? "There is no checkpoint to play." : "Playing needs the server.");
  if (isAnother) checkpoint.replaceChildren();
  if (table.hidden) return;
  const [before, steps] = [checkpoint.value, run.checkpoints.map(({ step }) => `${step}`)];
  const name = ({ step, best, manifest }) => `Step ${whole(step)}${best ? " (best)" : manifest.phase === "reference" ? " (reference)" : ""}`;
  show(checkpoint, run.checkpoints.toReversed().map((entry) => option(entry.step, name(entry))));
  checkpoint.value = steps.includes(before) ? before : (run.verdict.choice?.step ?? steps.at(-1));
  drawLevels();
  if (checkpoint.value === before) return;
  show(replaced, before && `Step ${whole(+before)} has been removed from the run, so step ${whole(+checkpoint.value)} plays on.`);
  if (isAnother) game = { fen: "", plies: [] };
  // A model is loaded only for a reader who has come as far as the board.
  whenSeen.unobserve(element);
  whenSeen.observe(element);
}

const whenSeen = new IntersectionObserver((entries) => {
  if (!entries.at(-1).isIntersecting || table.hidden) return;
  whenSeen.unobserve(element);
  ask(game);
});
