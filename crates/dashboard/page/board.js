// A chess board, drawn by chessground.

import { Chessground } from "./chessground.js";
import { html } from "./dom.js";
import { blackToMove } from "./notation.js";

const colour = (isBlack) => (isBlack ? "black" : "white");
const squares = (uci) => [uci.slice(0, 2), uci.slice(2, 4)];
/** Castling is also made by putting the king on its rook. */
const ROOK_FILES = { "O-O": "h", "O-O-O": "a" };

function targets({ uci, san }) {
  const file = ROOK_FILES[san.replace(/[+#]/, "")];
  return [squares(uci)[1], ...(file ? [file + uci[1]] : [])];
}

export class Board {
  element = html("div", { class: "board", role: "img" });

  /** `choose` is given the moves that fit what the reader has done: one, or a pawn's four promotions. */
  constructor(choose) {
    this.choose = choose;
    // Chessground remembers where the board is, and what grows above it moves it.
    for (const name of ["mousedown", "touchstart"]) {
      this.element.addEventListener(name, () => this.ground?.state.dom.bounds.clear(), { capture: true, passive: true });
    }
  }

  /** Each arrow is {uci, brush, weight}, with a weight from 0 to 1. The reader may make the `moves`, each {uci, san}. */
  set(view) {
    const { fen, fromBlack, last, arrows = [], moves = [] } = view;
    const wanted = JSON.stringify(view);
    if (this.drawn === wanted) return;
    this.drawn = wanted;
    this.element.ariaLabel = `Position ${fen}`;
    const after = (from, to) => {
      this.drawn = null;
      this.choose(moves.filter((move) => move.uci.startsWith(from) && targets(move).includes(to)));
    };
    const dests = new Map([...Map.groupBy(moves, ({ uci }) => squares(uci)[0])].map(([from, own]) => [from, own.flatMap(targets)]));
    const shape = ({ uci, brush, weight }) => ({ orig: squares(uci)[0], dest: squares(uci)[1], brush, modifiers: { lineWidth: Math.round(6 + 10 * weight) } });
    this.ground ??= Chessground(this.element, {
      viewOnly: !this.choose, animation: { duration: 120 }, movable: { free: false }, premovable: { enabled: false }, drawable: { enabled: false },
    });
    // A board that has just been shown again still has the size of a hidden one.
    if (!this.ground.state.dom.bounds().width) this.ground.redrawAll();
    this.ground.set({
      fen, orientation: colour(fromBlack), turnColor: colour(blackToMove(fen)), lastMove: last && squares(last.uci), check: /[+#]$/.test(last?.san ?? ""),
      movable: { color: moves.length ? colour(blackToMove(fen)) : undefined, dests, events: { after } }, drawable: { autoShapes: arrows.map(shape) },
    });
    // Only now: before the board is turned, this would have the arrows drawn on the one that is thrown away.
    this.ground.cancelMove();
  }
}
