// The group inspector and the game replay. What is being read stays put until the reader asks for newer.

import { Board } from "./board.js";
import { button, html, note, option, show, showMenu, whole } from "./dom.js";
import { get } from "./feed.js";
import { brush, describeGroup } from "./groups.js";
import { blackToMove, numbered } from "./notation.js";
import { reference } from "./series.js";

class Viewer {
  board = new Board();
  absent = note("");
  when = html("span", { class: "faint" });
  /** What each run had when the server last answered, by its key. Null means that it had none. */
  loaded = new Map();

  /** `parts` are what the viewer has below its board. */
  constructor(name, ...parts) {
    const use = () => (this.isInUse = true);
    const renew = () => {
      this.open(this.newest);
      this.menu.focus();
    };
    this.menu = html("select", { "aria-label": `Choose one of the ${name}`, change: () => this.choose() });
    this.newer = button("Newer", renew, { "aria-label": `Load newer ${name}` });
    this.body = html("div", { focusin: use, pointerenter: use }, html("div", { class: "controls" }, this.menu, this.when, this.newer), this.board.element, ...parts);
    Object.assign(this, { name, parts, element: document.getElementById(name) });
    this.element.append(this.absent, this.body);
  }

  async load(run) {
    this.loaded.set(run.key, await get(`api/runs/${run.key}/${this.name}`));
  }

  update(run) {
    // The server's last word on a run brings these along.
    if (run[this.name] !== undefined) this.loaded.set(run.key, run[this.name]);
    this.element.parentElement.hidden = !this.appliesTo(run);
    const latest = this.loaded.get(run.key);
    this.newest = latest?.[this.name].length && this.appliesTo(run) && this.isWorthShowing(run, latest) ? { run, ...latest } : null;
    [this.absent.hidden, this.body.hidden] = [Boolean(this.newest), !this.newest];
    if (!this.newest) {
      const unknown = run.isServed ? `Loading its ${this.name}.` : `Its ${this.name} cannot be shown, since the server does not answer.`;
      return show(this.absent, latest === undefined ? unknown : run.live ? this.promise : `This run kept no ${this.name}.`);
    }
    if (run.key !== this.shown?.run.key || (!this.isInUse && this.newest.step !== this.shown.step)) this.open(this.newest);
    this.newer.hidden = this.newest.step === this.shown.step;
  }

  open(samples) {
    Object.assign(this, { shown: samples, isInUse: false });
    this.newer.hidden = true;
    showMenu(this.menu, samples[this.name].map((item, at) => option(at, this.title(item, at))), 0);
    show(this.when, `step ${whole(samples.step)}`);
    this.choose();
  }

  choose() {
    this.draw(this.shown[this.name][this.menu.selectedIndex]);
  }
}

class Groups extends Viewer {
  promise = "Groups appear when GRPO begins.";
  appliesTo = (run) => run.method === "grpo";
  isWorthShowing = () => true;
  title = (group, at) => `Group ${at + 1}: ${blackToMove(group.fen) ? "Black" : "White"} to move`;

  constructor() {
    super("groups", html("div"));
  }

  draw({ fen, moves }) {
    this.board.set({ fen, fromBlack: blackToMove(fen), arrows: moves.map((move) => ({ uci: move.uci, brush: brush(move), weight: move.probability })) });
    show(this.parts[0], describeGroup(this.shown.run.settings, moves));
  }
}

const outcome = ({ result, as_white }) => (result === "1/2-1/2" ? "drew" : (result === "1-0") === as_white ? "won" : "lost");

class Games extends Viewer {
  promise = "Games appear with the first match against the reference.";
  appliesTo = (run) => run.plays_matches;
  // A run of an earlier release may hold games of the reference against itself.
  isWorthShowing = (run, samples) => samples.step !== reference(run)?.step;
  title = (game, at) => `Game ${at + 1}: the checkpoint ${outcome(game)} as ${game.as_white ? "White" : "Black"}`;

  constructor() {
    const slider = html("input", { type: "range", min: 0, "aria-label": "Move", input: () => this.go(slider.value) });
    const by = (plies) => () => this.go(slider.valueAsNumber + plies);
    const controls = html("div", { class: "controls" },
      button("‹", by(-1), { "aria-label": "Previous move" }), button("›", by(1), { "aria-label": "Next move" }), slider);
    const [caption, players] = [html("p", { "aria-live": "polite" }), note("")];
    super("games", controls, caption, players);
    Object.assign(this, { slider, caption, players });
  }

  draw(game) {
    const sides = [`checkpoint ${whole(this.shown.step)}`, "the reference"];
    const [white, black] = game.as_white ? sides : sides.toReversed();
    const winner = { "1-0": "White won", "0-1": "Black won" }[game.result] ?? "It was a draw";
    show(this.players, `White is ${white}, and Black is ${black}. ${winner} (${game.reason}).`);
    [this.game, this.slider.max] = [game, game.san.length];
    this.go(game.opening_plies);
  }

  go(wanted) {
    this.slider.value = wanted;
    const [{ game }, ply] = [this, this.slider.valueAsNumber];
    const last = ply ? { uci: game.uci[ply - 1], san: game.san[ply - 1], before: game.fens[ply - 1] } : undefined;
    this.board.set({ fen: game.fens[ply], fromBlack: !game.as_white, last });
    show(this.caption, last ? numbered(last) : "The start", ply <= game.opening_plies && " (opening)", ply === game.san.length && ` · ${game.result}, ${game.reason}`);
  }
}

const viewers = [new Groups(), new Games()];

export const loadViewers = (run) => Promise.all(viewers.map((viewer) => viewer.load(run)));
export const drawViewers = (run) => viewers.forEach((viewer) => viewer.update(run));
