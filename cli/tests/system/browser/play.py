"""Plays a checkpoint to the end of a game, with python-chess as the judge of the rules."""

import io
import random

import chess
import chess.pgn
from playwright.sync_api import expect
from rig import browser, outply, photograph, serve, square

outply("train --config small.toml --run run --steps 30")
board, rng = chess.Board("8/P7/8/8/5k2/8/8/1R4K1 w - - 70 60"), random.Random(1)

with browser() as page:
    page.goto(serve("run")[1])
    play = page.locator("#play")
    play.scroll_into_view_if_needed()
    moves, status = play.locator(".candidates button"), play.get_by_role("status")
    expect(moves).to_have_count(20)
    chances = [float(text.split()[1].rstrip("%")) for text in moves.all_inner_texts()]
    assert abs(sum(chances) - 100) < 1 and chances == sorted(chances, reverse=True)

    def set_position(fen):
        play.get_by_label("FEN").fill(fen)
        page.keyboard.press("Enter")

    set_position("8/8/8/8/8/8/8/K7 w - - 0 1")
    expect(status).to_contain_text("That FEN cannot be played")
    set_position(board.fen())

    move = chess.Move.from_uci("a7a8r")
    while True:
        expect(play.locator(".board")).to_have_attribute("aria-label", f"Position {board.fen()}")
        expect(play).to_have_attribute("aria-busy", "false")
        if "to move" not in status.inner_text():
            break
        assert {text.split()[0] for text in moves.all_inner_texts()} == {
            board.san(legal) for legal in board.legal_moves
        }
        move = move or rng.choice(list(board.legal_moves))
        for name in [move.uci()[:2], move.uci()[2:4]]:
            page.mouse.click(*square(play.locator(".board"), name))
        if move.promotion:
            photograph(page, "promotion")
            play.get_by_role("button", name="Rook").click()
        before = board.fen()
        board.push(move)
        move = None
        expect(play.locator(".board")).not_to_have_attribute("aria-label", f"Position {before}")
        expect(play).to_have_attribute("aria-busy", "false")
        if status.inner_text().startswith("The checkpoint played"):
            board.push_san(status.inner_text().split()[3].rstrip(","))

    assert board.outcome(claim_draw=True) and board.move_stack[0].promotion == chess.ROOK
    expect(status).to_contain_text("White wins" if board.is_checkmate() else "A draw")
    expect(moves).to_have_count(0)
    with page.expect_download() as download:
        play.get_by_text("Download the game as PGN").click()
    game = chess.pgn.read_game(io.StringIO(download.value.path().read_text()))
    assert game.end().board() == board and game.end().board().move_stack == board.move_stack
    assert game.headers["Result"] == board.result(claim_draw=True)
    assert game.headers["White"] == "You" and game.headers["Black"].startswith("run@")
    play.get_by_role("button", name="Take back").click()
    expect(status).to_contain_text("White to move")
