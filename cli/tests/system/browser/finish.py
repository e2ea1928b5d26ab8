"""Keeps two pages open while `train` is interrupted, and while it finishes."""

import json
import signal

from playwright.sync_api import expect
from rig import browser, expect_state, page_of, photograph, start

TRAIN = "train --run run --minutes 0.4 --set checkpoint.every_steps=60"

with browser() as page:
    train = start(TRAIN)
    url = page_of("run")
    page.goto(url)
    expect_state(page, "training")
    train.send_signal(signal.SIGINT)
    train.wait()
    expect_state(page, "stopped")
    expect(page.locator("#answers")).not_to_contain_text("left")
    expect(page.locator("#workers")).not_to_contain_text("connected")
    expect(page.locator("#workers")).not_to_contain_text("gone")

    train = start(f"{TRAIN} --http {url.removeprefix('http://')}")
    expect_state(page, "training")
    other = page.context.new_page()
    other.goto(url)
    ended = json.loads(train.communicate()[0])
    assert ended["best"] != ended["reference"], ended
    for each in [page, other]:
        expect_state(each, "finished")
        stronger, _, pull = each.locator("#answers .card").all()
        expect(stronger.locator(".big")).to_contain_text(f": {ended['match']['elo']:+.0f} Elo")
        expect(stronger).to_contain_text("in 1000 games against the reference. This is the final")
        expect(pull).to_contain_text(f"Step {ended['best']:,}")
        expect(each.locator("#trouble")).to_contain_text("The server has closed")
    photograph(page, "finished")
