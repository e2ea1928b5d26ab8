"""Uses a live run's dashboard in Chromium. Prints the step of the checkpoint that it downloads."""

import shutil
import sys

from playwright.sync_api import expect, sync_playwright

url, run_name, download_path = sys.argv[1:]
expect.set_options(timeout=120_000)

with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("request", lambda sent: sent.url.startswith(f"{url}/") or faults.append(sent.url))
    page.goto(url)

    expect(page.get_by_role("navigation")).to_have_text(run_name)
    expect(page.locator("#workers")).to_contain_text("<img src=x onerror=alert(2)>")
    for title in ["Reward", "Elo against the reference, by step"]:
        chart = page.locator("figure", has=page.get_by_text(title, exact=True))
        expect(chart).not_to_have_attribute("data-points", "0")
        points = int(chart.get_attribute("data-points"))
        expect(chart).not_to_have_attribute("data-points", str(points))
        assert int(chart.get_attribute("data-points")) > points

    expect(page.locator("#groups .arrow").first).to_be_visible()
    page.get_by_role("button", name="Next move").focus()
    board = page.locator("#games .board")
    before = board.get_attribute("aria-label")
    page.keyboard.press("Enter")
    expect(board).not_to_have_attribute("aria-label", before)
    page.get_by_role("button", name="Previous move").click()
    expect(board).to_have_attribute("aria-label", before)

    with page.expect_download() as download:
        page.locator("#checkpoints a").last.click()
    download.value.save_as(download_path)

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not faults, faults
    print(download.value.url.rsplit("/", 1)[1])
