// The group inspector and the game replay. What is being read stays put until the reader asks for newer.

import { board } from "./board.js";
import { get, html, note, percent, show, signed, table, whole } from "./dom.js";

const button = (text, label, click) => html("button", { type: "button", "aria-label": label, click }, text);

class Viewer {
  constructor(name, empty) {
    Object.assign(this, { name, empty, element: document.getElementById(name) });
  }

  async update(index) {
    const latest = await get(`api/runs/${index}/${this.name}`);
    this.latest = latest?.[this.name].length ? latest : null;
    if (index !== this.index || !this.isInUse) this.open(index);
    if (this.newer) this.newer.hidden = this.latest?.step === this.step;
  }

  open(index) {
    if (index === this.index && this.latest?.step === this.step) return;
    Object.assign(this, { index, step: this.latest?.step, isInUse: false });
    if (!this.latest) return this.element.replaceChildren(note(this.empty));
    const items = this.latest[this.name];
    const view = html("div");
    const choose = () => this.draw(view, items[menu.selectedIndex]);
    const menu = html("select", { "aria-label": `Choose one of the ${this.name}`, change: choose },
      items.map((item, at) => html("option", {}, this.title(item, at))));
    this.newer = button("Newer", `Load newer ${this.name}`, () => {
      this.open(index);
      this.element.querySelector("select")?.focus();
    });
    const controls = html("div", { class: "controls" }, menu, html("span", { class: "faint" }, `step ${whole(this.step)}`), this.newer);
    const use = () => (this.isInUse = true);
    this.newer.hidden = true;
    this.element.replaceChildren(html("div", { focusin: use, pointerenter: use }, controls, view));
    choose();
  }
}

const blackToMove = (fen) => fen.split(" ")[1] === "b";

class Groups extends Viewer {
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
    show(view, board(fen, arrows, blackToMove(fen)), html("div", { class: "scroll", tabindex: 0 }, table(headings, moves.map(row))));
  }
}

class Games extends Viewer {
  title = (game, at) => `Game ${at + 1}: as ${game.as_white ? "White" : "Black"}, ${game.result}`;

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
    const controls = html("div", { class: "controls" }, button("‹", "Previous move", by(-1)), button("›", "Next move", by(1)), slider);
    view.replaceChildren(picture, controls, caption);
    go(game.opening_plies);
  }
}

const viewers = [
  new Groups("groups", "Groups appear when GRPO begins."),
  new Games("games", "Games appear with the first match against the reference."),
];

export const updateViewers = (index) => Promise.all(viewers.map((viewer) => viewer.update(index)));
