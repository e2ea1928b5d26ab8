"""Opens a history that is read in parts, and finds its one peak once all have come."""

import json
from pathlib import Path

from playwright.sync_api import expect
from rig import browser, chart, serve, until

Path("run").mkdir()
Path("run/config.toml").write_text("format = 1\n")
with Path("run/metrics.jsonl").open("w") as file:
    for step in range(1, 300_001):
        kl = 9 if step == 299_801 else 0.5
        row = {"format": 1, "step": step, "seconds": step, "phase": "grpo", "kl": kl}
        print(json.dumps(row), file=file)

with browser() as page:
    held = []
    page.route("**/series", lambda route: held.append(route))
    page.goto(serve("run")[1])
    until(page, lambda: held)
    held.pop().continue_()
    readout = chart(page, "KL").locator(".readout")
    expect(readout).to_have_text("0.5 at step 300,000")
    expect(page.locator("#partial")).to_be_visible()

    def pass_on():
        while held:
            held.pop().continue_()

    until(page, page.locator("#partial").is_hidden, pass_on)
    chart(page, "KL").locator(".plot").focus()
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    expect(readout).to_have_text("9 at step 299,801")
