// The group inspector and the game replay. What is being read stays put until the reader asks for newer.

import { blackToMove, board } from "./board.js";
import { button, html, note, percent, show, signed, table, whole } from "./dom.js";
import { get } from "./feed.js";
import { reference } from "./series.js";

class Viewer {
  constructor(name) {
    Object.assign(this, { name, element: document.getElementById(name) });
  }

  update(run) {
    this.element.parentElement.hidden = !this.appliesTo(run);
    this.latest = run[this.name]?.[this.name].length && this.isWorthShowing(run) ? run[this.name] : null;
    if (run.key !== this.run?.key || !this.isInUse) this.open(run);
    if (this.newer) this.newer.hidden = !this.latest || this.latest.step === this.step;
  }

  open(run) {
    if (run.key === this.run?.key && this.latest && this.latest.step === this.step) return;
    Object.assign(this, { run, step: this.latest?.step, isInUse: false });
    if (!this.latest) return show(this.element, note(run.live ? this.promise : `This run kept no ${this.name}.`));
    const items = this.latest[this.name];
    const view = html("div");
    const choose = () => this.draw(view, items[menu.selectedIndex]);
    const menu = html("select", { "aria-label": `Choose one of the ${this.name}`, change: choose },
      items.map((item, at) => html("option", {}, this.title(item, at))));
    this.newer = button("Newer", () => {
      this.open(run);
      this.element.querySelector("select")?.focus();
    }, { "aria-label": `Load newer ${this.name}` });
    const controls = html("div", { class: "controls" }, menu, html("span", { class: "faint" }, `step ${whole(this.step)}`), this.newer);
    const use = () => (this.isInUse = true);
    this.newer.hidden = true;
    this.element.replaceChildren(html("div", { focusin: use, pointerenter: use }, controls, view));
    choose();
  }
}

class Groups extends Viewer {
  promise = "Groups appear when GRPO begins.";
  appliesTo = (run) => run.method === "grpo";
  isWorthShowing = () => true;
  title = (group, at) => `Group ${at + 1}: ${blackToMove(group.fen) ? "Black" : "White"} to move`;

  draw(view, { fen, moves }) {
    const tone = ({ advantage }) => (advantage > 0 ? "better" : advantage < 0 ? "worse" : "level");
    const arrows = moves.map((move) => ({ uci: move.uci, tone: tone(move), weight: move.probability }));
    const score = (cp) => (cp === null ? "–" : signed(cp));
    const row = (move) => [
      `${move.san ?? `${move.uci} (illegal)`} ×${move.count}`, percent(move.probability), score(move.cp),
      ...[move.quality, move.mate, move.repetition, move.reward].map((value) => value.toFixed(2)),
      html("b", { class: { better: "good", worse: "bad" }[tone(move)] ?? "" }, signed(move.advantage, 2)),
    ];
    const headings = ["Move", "Chance", "cp", "Quality", "Mate", "Repeat", "Reward", "Advantage"];
    show(view, board(fen, arrows, blackToMove(fen)), html("div", { class: "scroll", tabindex: 0 }, table(headings, moves.map(row))), this.key());
  }

  key() {
    const weight = (term) => this.run.settings[`reward.${term}`];
    const formula = `Reward = ${weight("quality")} × quality + ${weight("mate")} × mate − ${weight("repetition")} × repeat. ` +
      `Quality is 1 for the group's best move, and 0 at ${weight("scale_cp")} centipawns (cp) below it.`;
    return html("div", { class: "key" },
      note([html("b", { class: "good" }, "Green"), " arrows are moves that the step made likelier, and ", html("b", { class: "bad" }, "red"),
        " ones less likely. A wider arrow was likelier to be drawn, and × says how often it was."]),
      weight("quality") !== undefined && note(formula));
  }
}

const outcome = ({ result, as_white }) => (result === "1/2-1/2" ? "drew" : (result === "1-0") === as_white ? "won" : "lost");

class Games extends Viewer {
  promise = "Games appear with the first match against the reference.";
  appliesTo = (run) => run.plays_matches;
  // A run of an earlier release may hold games of the reference against itself.
  isWorthShowing = (run) => run.games.step !== reference(run)?.step;
  title = (game, at) => `Game ${at + 1}: the checkpoint ${outcome(game)} as ${game.as_white ? "White" : "Black"}`;

  draw(view, game) {
    const [picture, caption] = [html("div"), html("p", { "aria-live": "polite" })];
    const last = game.san.length;
    const go = (wanted) => {
      slider.value = wanted;
      const ply = slider.valueAsNumber;
      const before = game.fens[ply - 1];
      const move = before ? `${before.split(" ")[5]}${blackToMove(before) ? "…" : "."} ${game.san[ply - 1]}` : "The start";
      show(picture, board(game.fens[ply], before ? [{ uci: game.uci[ply - 1], tone: "level", weight: 0.3 }] : [], !game.as_white));
      show(caption, move, ply <= game.opening_plies ? " (opening)" : "", ply === last ? ` · ${game.result}, ${game.reason}` : "");
    };
    const slider = html("input", { type: "range", min: 0, max: last, "aria-label": "Move", input: () => go(slider.value) });
    const by = (plies) => () => go(slider.valueAsNumber + plies);
    const controls = html("div", { class: "controls" },
      button("‹", by(-1), { "aria-label": "Previous move" }), button("›", by(1), { "aria-label": "Next move" }), slider);
    const sides = [`checkpoint ${whole(this.step)}`, "the reference"];
    const [white, black] = game.as_white ? sides : sides.toReversed();
    const winner = { "1-0": "White won", "0-1": "Black won" }[game.result] ?? "It was a draw";
    view.replaceChildren(note(`White is ${white}, and Black is ${black}. ${winner} (${game.reason}).`), picture, controls, caption);
    go(game.opening_plies);
  }
}

const viewers = [new Groups("groups"), new Games("games")];

export const loadViewers = (run) => Promise.all(viewers.map(async ({ name }) => (run[name] = await get(`api/runs/${run.key}/${name}`))));
export const drawViewers = (run) => viewers.forEach((viewer) => viewer.update(run));
