// Games as text. A ply is {san, before}, where `before` is the FEN that it was played from.

const START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

export const blackToMove = (fen) => fen.split(" ")[1] === "b";

export const numbered = ({ before, san }) => `${before.split(" ")[5]}${blackToMove(before) ? "..." : "."} ${san}`;

export const movetext = (plies) => plies.map((ply, at) => (at && blackToMove(ply.before) ? ply.san : numbered(ply))).join(" ");

/** The PGN of a game that has at least one ply. */
export function pgn(plies, White, Black, Result = "*") {
  const FEN = plies[0].before;
  const date = new Date().toLocaleDateString("sv").replaceAll("-", ".");
  const tags = { Event: "outply dashboard", Site: "?", Date: date, Round: "-", White, Black, Result, ...(FEN !== START && { SetUp: "1", FEN }) };
  const tag = ([name, value]) => `[${name} "${value.replace(/["\\]/g, "\\$&").replace(/\p{Cc}/gu, " ")}"]\n`;
  const lines = `${movetext(plies)} ${Result} `.replace(/(.{1,79}) /g, "$1\n");
  return `${Object.entries(tags).map(tag).join("")}\n${lines}\n`;
}
