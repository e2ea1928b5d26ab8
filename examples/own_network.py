"""Trains a PyTorch network of your own on outply's rewards, and plays it over UCI.

python examples/own_network.py train net.pt
outply eval match --a "uci:python examples/own_network.py uci net.pt" --b random --games 100
"""

import random
import sys

import chess
import torch
from outply.client import Client
from torch import nn

GAMES, GROUP, DEPTH = 64, 8, 2

# It scores a move from a few numbers. Any module that gives a logit for each legal move will do.
network = nn.Sequential(nn.Linear(20, 64), nn.ReLU(), nn.Linear(64, 1), nn.Flatten(0))


def describe(board: chess.Board, move: chess.Move) -> list[float]:
    pieces = [
        board.piece_type_at(move.from_square),
        board.piece_type_at(move.to_square),
        move.promotion,
    ]
    kinds = [float(piece == kind) for piece in pieces for kind in chess.PIECE_TYPES]
    return [*kinds, board.gives_check(move), board.is_attacked_by(not board.turn, move.to_square)]


def policy(board: chess.Board) -> tuple[list[chess.Move], torch.distributions.Categorical]:
    moves = list(board.legal_moves)
    logits = network(torch.tensor([describe(board, move) for move in moves]))
    return moves, torch.distributions.Categorical(logits=logits)


def train(steps: int) -> None:
    client, optimizer = Client(), torch.optim.Adam(network.parameters(), 0.02)
    boards = [chess.Board() for _ in range(GAMES)]
    for _ in range(steps):
        items, log_chances = [], []
        for board in boards:
            moves, chances = policy(board)
            drawn = torch.multinomial(chances.probs, GROUP, replacement=True)
            log_chances.append(chances.logits[drawn])
            items.append({"fen": board.fen(), "replies": [moves[at].uci() for at in drawn]})
            board.push(random.choice([moves[drawn[0]], random.choice(moves)]))
            if board.is_game_over(claim_draw=True):
                board.reset()
        graded = client.post("score", items=items, depth=DEPTH)["items"]
        rewards = torch.tensor([each["rewards"] for each in graded])  # [games, group]
        advantages = rewards - rewards.mean(1, keepdim=True)
        optimizer.zero_grad()
        torch.autograd.backward(-(advantages * torch.stack(log_chances)).mean())
        optimizer.step()
    client.close()


def play_uci() -> None:
    board = chess.Board()
    for command, *words in filter(None, map(str.split, sys.stdin)):
        if command == "position":
            start, _, moves = " ".join(words).partition("moves")
            board = chess.Board(start[4:] if start.startswith("fen") else chess.STARTING_FEN)
            for move in moves.split():
                board.push_uci(move)
        elif command == "go":
            legal, chances = policy(board)
            print("bestmove", legal[int(chances.logits.argmax())], flush=True)
        elif answer := {"uci": "id name own network\nuciok", "isready": "readyok"}.get(command):
            print(answer, flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    match sys.argv[1:]:
        case ["train", path]:
            train(steps=60)
            torch.save(network.state_dict(), path)
        case ["uci", path]:
            network.load_state_dict(torch.load(path))
            play_uci()
        case _:
            sys.exit(__doc__)
