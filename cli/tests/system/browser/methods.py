"""Opens the page of each method that learns without groups. The test has written games.pgn."""

import re

from playwright.sync_api import expect
from rig import browser, outply, photograph, serve

SMALL = "--config small.toml --steps 20"
outply(f"pretrain {SMALL} --run warm")
outply("pairs --policy warm@latest --count 600 --out pairs.jsonl")
RUNS = [
    ("imitation", "pretrain --games games.pgn", "top1", "A random legal move"),
    ("reward", "reward-model --pairs pairs.jsonl", "accuracy", "A coin gets 50.0%"),
]

with browser() as page:
    for run, command, figure, baseline in RUNS:
        held_out = outply(f"{command} {SMALL} --run {run}")["held_out"]["all"]
        page.goto(serve(run)[1])
        answer = page.locator("#answers .card").first
        expect(answer).to_contain_text(f"{held_out[figure]:.1%} right")
        expect(answer).to_contain_text(f"of {held_out['examples']} held-out examples (95% interval")
        expect(answer).to_contain_text(baseline)
        for absent in ["#groups", "#games", "#strength figure"]:
            expect(page.locator(absent)).to_be_hidden()
        expect(page.locator("#play")).to_be_visible(visible=run != "reward")
        photograph(page, run)

    outply(f"dpo --pairs pairs.jsonl --init warm@latest {SMALL} --run dpo")
    page.goto(serve("dpo")[1])
    accuracy = re.compile(r"held-out examples \(95% interval .*\)\. The reference gets")
    expect(page.locator("#answers .card").first).to_contain_text(accuracy)
    expect(page.locator("#games .board")).to_be_visible()
    expect(page.locator("#groups")).to_be_hidden()
    photograph(page, "dpo")
