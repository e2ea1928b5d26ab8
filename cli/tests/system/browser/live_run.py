"""Follows a live run whose names are markup, replays a game and downloads a checkpoint."""

from pathlib import Path

from playwright.sync_api import expect
from rig import ENDLESS, browser, chart, outply, page_of, photograph, start

RUN, WORKER = "<script>alert(1)<script>é棋", "<img src=x onerror=alert(2)>"

often = "--set checkpoint.every_steps=50 --set checkpoint.keep=9999"
start(f"learner {ENDLESS} --run '{RUN}' {often}")
url = page_of(RUN)
for role in ["actor --engines 1", "evaluator --threads 1"]:
    start(f"{role} --learner './{RUN}' --name '{WORKER}'")

with browser() as page:
    page.goto(url)
    expect(page.get_by_role("navigation")).to_have_text(RUN)
    expect(page.locator("#workers")).to_contain_text(WORKER)
    for title in ["Reward", "Elo against the reference"]:
        expect(chart(page, title)).to_be_visible()
        points = chart(page, title).get_attribute("data-points")
        expect(chart(page, title)).not_to_have_attribute("data-points", points)
    expect(page.locator("#answers code")).to_contain_text(f"'{Path.cwd() / RUN}@best'")

    # A selection outlasts the redrawing of all around it.
    command = page.locator("#answers code")
    command.select_text()
    for _ in range(2):
        doing = page.locator("#answers .card").nth(1)
        expect(doing).not_to_have_text(doing.text_content())
    assert page.evaluate("getSelection().toString()") == command.inner_text()
    hashes = page.locator("#checkpoints code")
    hashes.last.select_text()
    expect(hashes).not_to_have_count(hashes.count())
    assert page.evaluate("getSelection().toString()") == hashes.last.inner_text()

    expect(page.locator("#groups .cg-shapes line").first).to_be_attached()
    expect(page.locator("#groups .key")).to_contain_text("quality + 0.25")
    page.get_by_role("button", name="Next move").focus()
    expect(page.locator("#games")).to_contain_text("White is checkpoint")
    board = page.locator("#games .board")
    before = board.get_attribute("aria-label")
    page.keyboard.press("Enter")
    expect(board).not_to_have_attribute("aria-label", before)
    page.get_by_role("button", name="Previous move").click()
    expect(board).to_have_attribute("aria-label", before)

    with page.expect_download() as download:
        page.locator("#checkpoints a").last.click()
    download.value.save_as("downloaded")
    step = download.value.url.rsplit("/", 1)[1]
    assert download.value.suggested_filename == f"_script_alert_1__script_é棋-{step}.safetensors"
    names = ["downloaded", f"{RUN}@{step}"]
    assert len({outply(f"checkpoints show '{name}'")["sha256"] for name in names}) == 1
    photograph(page, "live")
