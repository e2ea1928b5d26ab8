"""Reads a sweep's curves from its page, and plays a checkpoint at a lower level."""

import csv
import json
from pathlib import Path

from playwright.sync_api import expect
from rig import browser, chart, outply, photograph, serve

swept = outply("sweep --config small.toml --run grid --steps 20 --seeds 2 --vary grpo.beta=0,0.1")
*_, last = csv.DictReader(Path("grid/curves.csv").read_text().splitlines())
run = swept["arms"][0]["runs"][0]
sha256 = outply(f"checkpoints show {run}@20")["sha256"]
dial = [{"temperature": 0, "elo": 1050}, {"temperature": 50, "elo": 900}]
rating = {"format": 1, "sha256": sha256, "ladder": {}, "maia": None, "dial": dial}
Path(run, "checkpoints/20/model.safetensors.rating.json").write_text(json.dumps(rating))

with browser() as page:
    page.goto(serve("grid")[1])
    line = chart(page, "Elo by core-minutes").locator(".readout li").last
    expect(line).to_contain_text("grpo.beta=0.1: ")
    expect(line).to_contain_text(f"at step {last['step']}, ")
    assert abs(float(line.locator("b").inner_text()) - float(last["elo"])) <= 0.55
    photograph(page, "sweep")

    play = page.locator("#play")
    play.scroll_into_view_if_needed()
    play.get_by_label("Checkpoint to play").select_option("20")
    play.get_by_label("Your side").select_option("b")
    levels = play.get_by_label("Its level")
    expect(levels.locator("option")).to_have_text(["Full strength (1,050)", "Elo 1000", "Elo 900"])

    def first_move():
        with page.expect_response(lambda response: "&moves=" in response.url):
            play.get_by_role("button", name="New game").click()
        expect(play).to_have_attribute("aria-busy", "false")
        return play.get_by_role("status").inner_text().split(",")[0]

    assert len({first_move() for _ in range(3)}) == 1
    levels.select_option("900")
    assert len({first_move() for _ in range(8)}) > 1
