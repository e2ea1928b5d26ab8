"""Watches a default run, which soon shows its strength and never warns."""

from pathlib import Path

from playwright.sync_api import expect
from rig import browser, page_of, photograph, start

start("train --run run --minutes 3")

with browser() as page:
    page.goto(page_of("run"))
    page.evaluate(
        "window.warnings = diagnoses.textContent;"
        "new MutationObserver(() => (warnings += diagnoses.textContent))"
        ".observe(diagnoses, {childList: true})"
    )
    expect(page.locator("#answers .big").first).to_contain_text("So far: +")
    reference, first = sorted(int(it.name) for it in Path("run/checkpoints").glob("[0-9]*"))[:2]
    assert first == reference + 100
    assert page.evaluate("warnings + diagnoses.textContent") == ""
    photograph(page, "healthy")
