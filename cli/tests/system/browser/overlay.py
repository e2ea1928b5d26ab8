"""Reads values from runs of unequal length by mouse, key and touch, and compares their settings."""

import json
from pathlib import Path

from playwright.sync_api import expect
from rig import browser, chart, photograph, serve, until


def write_run(name, beta, seed, steps, kl):
    folder = Path("runs", name)
    folder.mkdir(parents=True)
    (folder / "config.toml").write_text(f"format = 1\nseed = {seed}\n[grpo]\nbeta = {beta}\n")
    rows = (
        {"format": 1, "step": step, "seconds": step / 10, "phase": "grpo", "kl": kl(step)}
        | {"reward_mate": 0.5}
        for step in steps
    )
    (folder / "metrics.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


write_run("a-short", 0.1, 1, range(10, 101, 10), lambda step: step / 100)
write_run("b-long", 0.2, 1, range(1, 10_001), lambda step: 1.448 if step == 7480 else step % 7 / 10)
write_run("c-short", 0.1, 2, range(10, 51, 10), lambda step: 0.25)
server, url = serve("runs")

with browser() as page:
    page.goto(url)
    kl = chart(page, "KL")
    short, long, _ = (kl.locator(".readout li").nth(at) for at in range(3))
    expect(short).to_have_text("a-short: 1 at step 100")
    expect(long).to_have_text("b-long: 0.4 at step 10,000")

    rows = page.locator("#comparison tr")
    expect(rows.first).to_contain_text("Referencegrpo.betaSeed")
    expect(rows.locator("td:first-child")).to_have_text(["a-short", "c-short", "b-long"])
    expect(chart(page, "Reward terms")).to_contain_text("a-short only")
    expect(chart(page, "Reward terms").locator(".swatch")).to_have_class("swatch c-none")
    photograph(page, "overlay")

    def place(share):
        kl.scroll_into_view_if_needed()
        box = kl.locator(".u-over").bounding_box()
        return box["x"] + share * box["width"], box["y"] + box["height"] / 2

    def step_of(entry):
        return int(entry.inner_text().rsplit(" ", 1)[1].replace(",", ""))

    def is_near(step, margin=80):
        return lambda: abs(step_of(long) - step) < margin

    until(page, is_near(7480), lambda: page.mouse.move(*place(0.748), steps=2))
    assert step_of(short) == 100
    page.mouse.move(0, 0)
    until(page, is_near(3000), lambda: page.touchscreen.tap(*place(0.3)))

    # The keys reach the long run's points, and the peak is among them with the file's value.
    until(page, is_near(7300), lambda: page.touchscreen.tap(*place(0.73)))
    kl.locator(".plot").focus()
    until(page, lambda: step_of(long) >= 7480, lambda: page.keyboard.press("ArrowRight"))
    expect(long).to_have_text("b-long: 1.448 at step 7,480")

    # Zoomed in, every row is there.
    page.mouse.move(*place(0.5))
    page.mouse.down()
    page.mouse.move(*place(0.54), steps=3)
    with page.expect_response(lambda response: "from=" in response.url):
        page.mouse.up()

    def has_every_row():
        page.keyboard.press("Home")
        first = step_of(long)
        page.keyboard.press("ArrowRight")
        return abs(first - 5000) < 80 and step_of(long) == first + 1

    until(page, has_every_row)
    page.keyboard.press("Escape")
    expect(page.get_by_text("Show the whole run")).to_be_hidden()

    touch = page.context.new_cdp_session(page)
    for kind, shares in [("Start", [0.4, 0.6]), ("Move", [0.1, 0.9]), ("End", [])]:
        points = [{"x": x, "y": y} for x, y in map(place, shares)]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(page.get_by_text("Show the whole run")).to_be_visible()
    until(page, is_near(3750, 150), lambda: page.keyboard.press("Home"))

    page.get_by_label("The charts' x-axis").select_option("seconds")
    expect(long).to_have_text("b-long: 0.4 at step 10,000, 17 min")
    page.goto(f"{url}/healthz")
    page.go_back()
    expect(page.get_by_label("The charts' x-axis")).to_have_value("seconds")
    expect(long).to_have_text("b-long: 0.4 at step 10,000, 17 min")

    # The chosen run stays chosen when the server comes back with other runs.
    page.get_by_role("button", name="b-long").click()
    server.kill()
    server.wait()
    serve(f"runs/b-long runs/c-short --http {url.removeprefix('http://')}")
    expect(page.get_by_role("navigation").get_by_role("button")).to_have_text(["b-long", "c-short"])
    expect(page.get_by_role("button", pressed=True)).to_have_text("b-long")
    expect(kl.locator(".readout li").last).to_contain_text("c-short: 0.25 at step 50")
