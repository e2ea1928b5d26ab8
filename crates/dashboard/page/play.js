// A board on which to play a checkpoint, or to see what it thinks of a position. The server knows the rules.
//
// There is one game. It goes on against whichever run and checkpoint are chosen, and outlasts a reload.

import { Board } from "./board.js";
import { button, html, note, option, show, showMenu, whole } from "./dom.js";
import { Refusal, get } from "./feed.js";
import { blackToMove, movetext, pgn } from "./notation.js";

const ARROWS = 3;
/** The first answer waits for the model to load. */
const PATIENCE_MS = 60_000;
const PROMOTIONS = { q: "Queen", r: "Rook", b: "Bishop", n: "Knight" };
const NEW_GAME = { fen: "", plies: [] };
const element = document.getElementById("play");
const chance = (probability) => `${(100 * probability).toFixed(1)}%`;

const kept = JSON.parse(sessionStorage.getItem("game"));
/** The first FEN, and each move since with the FEN before it and the checkpoint that chose it, if one did. */
let game = kept?.game ?? NEW_GAME;
/** The chosen run, and the server's answer about the game's last position. */
let [run, opinion] = [null, null];
/** Repeats a request that got no answer. */
let retry = null;
let turn = 0;
/** The checkpoint that was last chosen in each run. */
const steps = new Map(kept?.steps);
let wantedLevel = kept?.level ?? "";

const menu = (label, ...options) => html("select", { "aria-label": label, autocomplete: "off", change: () => ask(game) }, options);
const [checkpoint, level] = [menu("Checkpoint to play"), menu("Its level")];
const side = menu("Your side", option("w", "You play White"), option("b", "You play Black"), option("", "You move both sides"));
side.value = kept?.side ?? "w";
const fen = html("input", { type: "text", "aria-label": "FEN", placeholder: "Paste a FEN", spellcheck: "false" });
const [board, promotion, record] = [new Board(choose), html("div", { class: "controls" }), html("p", { class: "faint" })];
const [message, candidates, download] = [html("p", { role: "status" }), html("div", { class: "candidates" }), html("p")];
const [absent, replaced] = [note(""), note("")];
const table = html("div", {},
  html("div", { class: "controls" }, checkpoint, level, side, button("New game", () => ask(NEW_GAME)), button("Take back", once(takeBack))),
  html("form", { class: "controls", submit: setPosition }, fen, html("button", {}, "Set position")),
  html("div", { class: "pair" }, html("div", {}, board.element, promotion), html("div", {}, message, candidates, record, download)));
element.append(absent, replaced, table);
checkpoint.addEventListener("change", () => show(replaced));

const isCheckpointsTurn = (position) => side.value !== "" && blackToMove(position) !== (side.value === "b");

/** Passes over the second click of a double click, which would land on whatever the first has put there. */
function once(act) {
  return (event) => event.detail > 1 || act();
}

/** Makes `next` the game, if the server accepts it, and lets the checkpoint move if it is its turn. */
async function ask(next, isPasted = false) {
  const mine = ++turn;
  const query = new URLSearchParams({ fen: next.fen, moves: next.plies.map((ply) => ply.uci).join(" ") });
  steps.set(run.key, checkpoint.value);
  wantedLevel = level.value;
  drawLevels();
  if (level.value) query.set("elo", level.value);
  const player = `${run.name}@${checkpoint.value}${level.value && ` at Elo ${level.value}`}`;
  [element.ariaBusy, retry] = [true, null];
  let fault = null;
  const answer = await get(`api/runs/${run.key}/checkpoints/${checkpoint.value}/moves?${query}`, AbortSignal.timeout(PATIENCE_MS)).catch((error) => void (fault = error));
  if (mine !== turn) return;
  if (fault) return fail(fault, next, isPasted);
  [game, opinion] = [next, answer];
  if (isPasted && side.value) side.value = blackToMove(answer.fen) ? "b" : "w";
  sessionStorage.setItem("game", JSON.stringify({ game, side: side.value, steps: [...steps], level: level.value }));
  const reply = isCheckpointsTurn(opinion.fen) && opinion.moves.find(({ uci }) => uci === opinion.choice);
  element.ariaBusy = Boolean(reply);
  draw();
  if (reply) ask(after(reply, player));
}

/** A request that the server has judged is given up. Any other is made again, so that no move is lost. */
function fail(fault, next, isPasted) {
  [element.ariaBusy, retry] = [false, null];
  if (!(fault instanceof Refusal && fault.status === 400)) retry = () => ask(next, isPasted);
  // A bad FEN may have taken the place of the request for a reply.
  else if (isPasted && opinion && isCheckpointsTurn(opinion.fen)) retry = () => ask(game);
  if (opinion) draw();
  show(message, html("span", { class: "bad" }, fault instanceof Refusal ? fault.message : "The server does not answer."),
    retry && [" The game is kept. ", button("Try again", retry)]);
}

const after = (move, byCheckpoint) => ({ ...game, plies: [...game.plies, { ...move, before: opinion.fen, byCheckpoint }] });
const isYourTurn = () => element.ariaBusy !== "true" && !isCheckpointsTurn(opinion.fen);
const play = (move) => isYourTurn() && ask(after(move));

/** Plays the one move that the reader has made on the board, or asks what a pawn is to become. */
function choose(moves) {
  if (!isYourTurn()) return draw();
  if (moves.length === 1) return play(moves[0]);
  const piece = ([letter, name]) => button(name, once(() => play(moves.find(({ uci }) => uci[4] === letter))));
  show(promotion, "Promote to", Object.entries(PROMOTIONS).map(piece), button("Cancel", draw));
}

/** Round ratings within the chosen checkpoint's dial. */
function drawLevels() {
  const dial = run.checkpoints.find(({ step }) => `${step}` === checkpoint.value)?.rating?.dial;
  const options = [option("", dial ? `Full strength (${whole(dial[0].elo)})` : "Full strength")];
  if (dial) for (let elo = Math.ceil(dial[0].elo / 100 - 1) * 100; elo >= Math.max(100, dial.at(-1).elo); elo -= 100) options.push(option(elo, `Elo ${elo}`));
  else options.push(html("option", { disabled: "" }, "For other levels: outply checkpoints rate"));
  showMenu(level, options, wantedLevel, "");
}

function takeBack() {
  ask({ ...game, plies: game.plies.slice(0, Math.max(0, game.plies.findLastIndex((ply) => !ply.byCheckpoint))) });
}

/** A pasted position is for looking at, so the checkpoint does not move from it at once. */
function setPosition(event) {
  event.preventDefault();
  ask({ fen: fen.value, plies: [] }, true);
}

function draw() {
  const [{ moves, outcome }, last] = [opinion, game.plies.at(-1)];
  const yours = isYourTurn() ? moves : [];
  const arrows = yours.slice(0, ARROWS).map(({ uci, probability }) => ({ uci, brush: "blue", weight: probability }));
  board.set({ fen: opinion.fen, fromBlack: side.value === "b", last, arrows, moves: yours });
  show(promotion);
  const winner = { "1-0": "White wins", "0-1": "Black wins" }[outcome?.result] ?? "A draw";
  show(message, last?.byCheckpoint && `The checkpoint played ${last.san}, to which it gave ${chance(last.probability)}. `,
    outcome ? html("b", {}, `${winner} by ${outcome.reason}.`)
      : `${blackToMove(opinion.fen) ? "Black" : "White"} to move. These are the checkpoint's probabilities; choose a move here or on the board.`);
  show(candidates, moves.map((move) => button([html("b", {}, move.san), ` ${chance(move.probability)}`], once(() => play(move)))));
  show(record, movetext(game.plies));
  const player = (isBlack) =>
    [...new Set(game.plies.filter((ply) => blackToMove(ply.before) === isBlack).map((ply) => ply.byCheckpoint ?? "You"))].join(" / ") || "?";
  const text = last && pgn(game.plies, player(false), player(true), outcome?.result);
  show(download, last && html("a", { download: "game.pgn", href: `data:application/x-chess-pgn,${encodeURIComponent(text)}` }, "Download the game as PGN"));
}

export function drawPlay(chosen) {
  const isAnother = chosen.key !== run?.key;
  run = chosen;
  element.parentElement.hidden = run.method === "reward-model";
  table.hidden = element.parentElement.hidden || !run.checkpoints.length || !(run.isServed || opinion);
  absent.hidden = !table.hidden;
  show(absent, run.isServed ? "There is no checkpoint to play." : "Playing needs the server.");
  if (table.hidden) return;
  const before = steps.get(run.key);
  const name = ({ step, best, manifest }) => `Step ${whole(step)}${best ? " (best)" : manifest.phase === "reference" ? " (reference)" : ""}`;
  showMenu(checkpoint, run.checkpoints.toReversed().map((entry) => option(entry.step, name(entry))), before, run.verdict.choice?.step, run.checkpoints.at(-1).step);
  drawLevels();
  const isRemoved = before !== undefined && checkpoint.value !== before;
  if (isAnother || isRemoved) show(replaced, isRemoved && `Step ${whole(+before)} has been removed from the run, so step ${whole(+checkpoint.value)} plays on.`);
  if (retry && run.isServed) {
    retry();
  } else if (isAnother || checkpoint.value !== before) {
    // A model is loaded only for a reader who has come as far as the board.
    whenSeen.unobserve(element);
    whenSeen.observe(element);
  }
}

const whenSeen = new IntersectionObserver((entries) => {
  if (!entries.at(-1).isIntersecting || table.hidden) return;
  whenSeen.unobserve(element);
  ask(game);
});
