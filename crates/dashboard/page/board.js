// A chess board with arrows. A square is 10 units wide.

import { svg } from "./dom.js";

// Both sides use the solid glyphs, coloured by the style sheet. The selector keeps the pawn from being an emoji.
const GLYPHS = { k: "♚", q: "♛", r: "♜", b: "♝", n: "♞", p: "♟\uFE0E" };

export const blackToMove = (fen) => fen.split(" ")[1] === "b";

/** Each arrow is {uci, tone, weight}, with weight from 0 to 1. `marked` names the squares to highlight. */
export function board(fen, arrows, fromBlack, marked = []) {
  const corner = (file, rank) => (fromBlack ? [70 - 10 * file, 10 * rank] : [10 * file, 70 - 10 * rank]);
  const squares = [...fen.split(" ")[0].replaceAll("/", "").replace(/\d/g, (count) => " ".repeat(count))];
  const square = (piece, at) => {
    const [file, rank] = [at % 8, 7 - Math.floor(at / 8)];
    const [x, y] = corner(file, rank);
    const glyph = GLYPHS[piece.toLowerCase()];
    const name = `${"abcdefgh"[file]}${rank + 1}`;
    return svg("g", { "data-square": name },
      svg("rect", { x, y, width: 10, height: 10, class: (file + rank) % 2 ? "light" : "dark" }),
      marked.includes(name) && svg("rect", { x, y, width: 10, height: 10, class: "marked" }),
      x === 0 && svg("text", { x: x + 0.4, y: y + 2.1, class: "label" }, `${rank + 1}`),
      y === 70 && svg("text", { x: x + 8.4, y: y + 9.5, class: "label" }, "abcdefgh"[file]),
      glyph ? svg("text", { x: x + 5, y: y + 8.2, class: `piece ${piece < "a" ? "white" : "black"}` }, glyph) : null);
  };
  const arrow = ({ uci, tone, weight }) => {
    const [[x, y], [toX, toY]] = [0, 2].map((at) => corner(uci.charCodeAt(at) - 97, uci[at + 1] - 1));
    const [length, half] = [Math.hypot(toX - x, toY - y), 0.45 + 0.9 * weight];
    const side = [[2, half], [length - 3.4, half], [length - 3.4, half + 1.3]];
    const outline = [...side, [length, 0], ...side.toReversed().map(([along, out]) => [along, -out])];
    const turn = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
    return svg("polygon", { class: `arrow ${tone}`, points: outline.join(" "), transform: `translate(${x + 5} ${y + 5}) rotate(${turn})` });
  };
  return svg("svg", { class: "board", viewBox: "0 0 80 80", role: "img", "aria-label": `Position ${fen}` },
    squares.map(square), arrows.map(arrow));
}
