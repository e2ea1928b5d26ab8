"""A page in Chromium, and `outply` processes for it to watch, in the working directory."""

import json
import os
import shlex
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=90_000)

ENDLESS = "--config small.toml --steps 1000000 --set warm_start.fraction=0.00002"
RIGHT_EDGES = "(cells) => cells.map((cell) => cell.getBoundingClientRect().right)"


def start(line):
    command = [os.environ["OUTPLY"], *shlex.split(line), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def outply(line):
    process = start(line)
    printed = process.communicate()[0]
    assert process.returncode == 0, line
    return json.loads(printed)


def page_of(run):
    """The address of a live run's dashboard."""
    while not (path := Path(run, "endpoints.json")).exists():
        time.sleep(0.05)
    return json.loads(path.read_text())["http"]


def serve(line):
    """Starts `outply dashboard`, and returns it with its address."""
    server, printed = start(f"dashboard {line}"), ""
    while not printed.endswith("}\n"):
        printed += server.stdout.readline()
        assert server.poll() is None
    return server, json.loads(printed)["url"]


def until(page, holds, act=lambda: None):
    """Does `act` until the page shows its effect: a busy browser may drop or delay an event."""
    deadline = time.monotonic() + 90
    while True:
        act()
        page.wait_for_timeout(100)
        if holds():
            return
        assert time.monotonic() < deadline


def chart(page, title):
    return page.locator("figure", has=page.get_by_text(title, exact=True))


def square(board, name):
    """The middle of a square, on a board that is seen from White's side."""
    board.scroll_into_view_if_needed()
    box, file, rank = board.bounding_box(), "abcdefgh".index(name[0]), int(name[1])
    return box["x"] + (file + 0.5) * box["width"] / 8, box["y"] + (8.5 - rank) * box["height"] / 8


def expect_state(page, state):
    expect(page.locator("#answers")).to_have_attribute("data-state", state)


def photograph(page, name):
    """Checks that the page fits a phone. Keeps screenshots in $SCREENSHOTS, if that is set."""
    for width in [360, 1280]:
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_timeout(300)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert width > 640 or max([0, *page.locator("td").evaluate_all(RIGHT_EDGES)]) <= width
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)


@contextmanager
def browser():
    """A page that fails the test if a script fails, opens a dialog or reaches another host."""
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context, faults = chromium.new_context(has_touch=True), []

        def check_message(message):
            if message.type == "error" and not message.text.startswith("Failed to load resource"):
                faults.append(message.text)

        def check_request(sent):
            if not sent.url.startswith("http://127.0.0.1:"):
                faults.append(sent.url)

        context.on("console", check_message)
        context.on("request", check_request)
        context.on("weberror", lambda failure: faults.append(failure.error.stack))
        context.on("dialog", lambda dialog: faults.append(dialog.message))
        try:
            yield context.new_page()
        finally:
            assert not faults, faults
