"""Keeps a learner's page and `outply dashboard` open through lost workers, a hang and a kill."""

import signal

from playwright.sync_api import expect
from rig import ENDLESS, browser, expect_state, outply, page_of, photograph, serve, start

ACTOR = "actor --engines 1 --learner ./run"
EVALUATOR = "evaluator --threads 1 --learner ./run"
learner = start(f"learner {ENDLESS} --run run --set checkpoint.every_steps=1000000")

with browser() as own:
    own.goto(page_of("run"))
    outside = own.context.new_page()
    outside.goto(serve("run")[1])

    def expect_all(state, outside_state=None):
        expect_state(own, state)
        expect_state(outside, outside_state or state)
        assert outply("status run")["activity"] == (outside_state or state)
        for page in [own, outside] if state != "training" else []:
            expect(page.locator("#answers")).not_to_contain_text("/s")
            expect(page.locator("#answers")).not_to_contain_text("left")
            expect(page.locator("#workers")).not_to_contain_text("connected")

    expect_all("waiting")
    actor = start(ACTOR)
    expect_all("training")
    actor.kill()
    expect_all("waiting")
    expect(own.locator("[data-id=actor_gone]")).to_be_visible()
    start(ACTOR)
    expect_all("training")
    expect(own.locator("[data-id=actor_gone]")).to_have_count(0)

    evaluator = start(EVALUATOR)
    expect(own.locator("#workers tr", has_text="evaluator")).to_contain_text("connected")
    evaluator.kill()
    advice = own.locator("[data-id=evaluator_gone] code")
    start(advice.inner_text(timeout=90_000).removeprefix("outply "))
    expect(advice).to_have_count(0)

    learner.send_signal(signal.SIGSTOP)
    expect_all("unreachable")
    expect(outside.locator("[data-id=learner_silent]")).to_be_visible()
    photograph(own, "hung")
    learner.send_signal(signal.SIGCONT)
    expect_all("training")

    learner.kill()
    learner.wait()
    assert outply("status run")["state"] == "stopped", "a kill is known at once"
    expect_all("unreachable", "stopped")
    expect(own.locator("#answers .big").first).to_have_text("Not known")
    expect(outside.locator("#diagnoses li:not(.learning)")).to_have_count(0)
