"""Drags, castles and double-clicks, and keeps the game through other runs and failed requests."""

import itertools
import re

from playwright.sync_api import expect
from rig import browser, outply, photograph, serve, square

outply("train --config small.toml --run runs/a --steps 10")
outply("train --config small.toml --run runs/b --steps 2 --init runs/a@reference")

with browser() as page:
    page.goto(serve("runs")[1])
    play = page.locator("#play")
    play.scroll_into_view_if_needed()
    board, moves = play.locator(".board"), play.locator(".candidates button")
    expect(moves).to_have_count(20)
    play.get_by_label("Your side").select_option("b")
    expect(play).to_contain_text("The checkpoint played")
    expect(board.locator(".cg-shapes line")).to_have_count(3)
    play.get_by_label("Your side").select_option("")
    play.get_by_role("button", name="New game").click()
    expect(play).to_contain_text("White to move")
    play.get_by_label("Your side").select_option("w")
    expect(play).to_have_attribute("aria-busy", "false")

    def expect_turn(side, number):
        expect(play).to_have_attribute("aria-busy", "false")
        expect(board).to_have_attribute("aria-label", re.compile(f" {side} .* {number}$"))
        expect(play).to_have_attribute("aria-busy", "false")

    def drag(start, end):
        page.mouse.move(*square(board, start))
        page.mouse.down()
        page.mouse.move(*square(board, end), steps=4)
        page.mouse.up()

    # The second click comes after the reply, and lands on a move of the next position.
    box = moves.first.bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    expect_turn("w", 2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect_turn("w", 2)

    position = board.get_attribute("aria-label")
    with page.expect_response(lambda response: "/moves?" in response.url):
        page.get_by_role("navigation").get_by_role("button", name="b").click()
        play.scroll_into_view_if_needed()
    expect(play).to_have_attribute("aria-busy", "false")
    expect(board).to_have_attribute("aria-label", position)
    page.reload()
    play.scroll_into_view_if_needed()
    expect(board).to_have_attribute("aria-label", position)
    expect(page.get_by_role("button", pressed=True)).to_have_text("b")

    # First the reader's own move is lost on its way, and then the request for the reply.
    for number, lost in [(3, 1), (4, 2)]:
        asked = itertools.count(1)
        page.route(
            "**/moves?*",
            lambda route, _, asked=asked, lost=lost: (
                route.abort() if next(asked) == lost else route.continue_()
            ),
        )
        moves.first.click()
        expect_turn("w", number)
        assert next(asked) == 4
        page.unroute("**/moves?*")

    play.get_by_role("button", name="Take back").click()
    expect_turn("w", 3)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect_turn("w", 3)

    play.get_by_label("Your side").select_option("")
    play.get_by_label("FEN").fill("r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1")
    page.keyboard.press("Enter")
    expect_turn("w", 1)
    drag("e1", "h1")
    expect_turn("b", 1)
    page.set_viewport_size({"width": 360, "height": 800})
    for name in ["e8", "a8"]:
        page.touchscreen.tap(*square(board, name))
    expect_turn("w", 2)
    drag("a1", "b2")
    drag("a1", "a8")
    expect(play).to_contain_text("1. O-O O-O-O 2. Ra8+")
    photograph(page, "board")
