// A group's table, and the words for how this run's settings made its rewards and advantages.

import { html, note, percent, signed, table } from "./dom.js";

const fixed = (value) => value.toFixed(2);
const score = (cp) => (cp === null ? "–" : signed(cp));
const isKnown = (value) => value !== null && value !== undefined;
export const brush = ({ advantage }) => (advantage > 0 ? "green" : advantage < 0 ? "red" : "blue");

/** The columns that a reward was made of, and sentences that say how. */
function terms(settings, moves) {
  const [program, variant] = [settings["reward.command"], settings["grpo.reward"]];
  const isOutcome = settings["reward.source"] === "outcome";
  const judge = settings["scoring.reward_model"] ? "the reward model" : "Stockfish";
  const columns = isOutcome ? { Result: ({ cp }) => (cp === null ? "–" : ["lost", "no winner", "won"][1 + Math.sign(cp)]) } : { cp: ({ cp }) => score(cp) };
  const source = isOutcome ? `Each move was played out, for up to ${settings["play.playout_plies"]} more plies.`
    : `cp is the move's score by ${judge}, in hundredths of a pawn.`;
  if (program) return [columns, [source, " Your program gave each reward, by terms of its own: ", html("code", {}, program)]];
  if (isOutcome) return [columns, `${source} Reward = 1 for a win, 0.5 for a draw or an unfinished game, 0 for a loss, and −1 for an illegal move.`];
  if (variant === undefined) return [columns, "The run's settings cannot be read, so its reward is not known."];

  const [isShaped, weight] = [settings["grpo.shaping"], (term) => settings[`reward.${term}`]];
  if (isShaped && moves.some((move) => isKnown(move.shaped_cp))) columns.Shaped = (move) => score(move.shaped_cp);
  Object.assign(columns, { Quality: (move) => fixed(move.quality), Mate: (move) => move.mate, Repeat: (move) => move.repetition });
  return [columns, [
    source,
    isShaped && "Shaping shrinks large scores, counts a repetition as a draw, and favours progress towards mate.",
    `Quality is 1 for the group's best ${isShaped ? "shaped " : ""}score, and falls to 0 at ${weight("scale_cp")} below it.`,
    `${variant === "sound" ? "Reward" : "The sound reward"} = ${weight("quality")} × quality + ${weight("mate")} × mate − ${weight("repetition")} × repeat.`,
    moves.some((move) => !move.san) && "Under it, an illegal move earns 1 less than any legal move can.",
    variant !== "sound" && `This run's rewards have the mistake "${variant}" on purpose, and so differ from it.`,
  ].filter(Boolean).join(" ")];
}

function advantage(settings, moves) {
  const mean = moves.reduce((sum, move) => sum + move.weight * move.reward, 0);
  const baseline = { grpo: `the group's mean reward${isKnown(moves[0].weight) ? `, ${fixed(mean)}` : ""}`, rloo: "the mean reward of the group's other samples" }[settings["grpo.objective"]];
  const isScaled = settings["grpo.objective"] === "grpo" && settings["grpo.scale"] === "std";
  return [
    `The advantage is how much better a move did than expected: its reward less ${baseline ?? "the objective's baseline"}${isScaled ? ", divided by the rewards' standard deviation" : ""}.`,
    settings["grpo.distinct"] && "In the mean, each move counts by its weight, which corrects for drawing no move twice.",
    settings["grpo.objective"] === "rloo" && settings["grpo.beta"] > 0 && "The KL penalty is added to it in the step.",
    settings["grpo.objective"] === "grpo" && settings["grpo.ranking"] > 0 && "A ranking term also pulls the policy towards the best scores, whatever the rewards.",
  ].filter(Boolean).join(" ");
}

export function describeGroup(settings, moves) {
  const [parts, words] = terms(settings, moves);
  const hasWeights = settings["grpo.distinct"] && isKnown(moves[0].weight);
  const columns = Object.entries({
    Move: (move) => `${move.san ?? `${move.uci} (illegal)`}${move.count > 1 ? ` ×${move.count}` : ""}`,
    Advantage: (move) => html("b", { class: { green: "good", red: "bad" }[brush(move)] }, signed(move.advantage, 2)),
    Reward: (move) => fixed(move.reward),
    ...parts,
    Chance: (move) => percent(move.probability),
    ...(hasWeights && { Weight: (move) => percent(move.weight) }),
  });
  return [
    html("div", { class: "scroll", tabindex: 0 }, table(columns.map(([heading]) => heading), moves.map((move) => columns.map(([, cell]) => cell(move))))),
    html("div", { class: "key" }, note(words), note(advantage(settings, moves)),
      note([html("b", { class: "good" }, "Green"), " arrows have a positive advantage, which makes a move likelier, and ", html("b", { class: "bad" }, "red"),
        " ones a negative one. A wider arrow had more chance of being drawn."])),
  ];
}
