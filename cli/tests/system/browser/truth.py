"""Compares a collapsed run with others from its reference, which have each kind of reward."""

import json
import shlex
import shutil
import signal
import sys
import time
from pathlib import Path

from playwright.sync_api import expect
from rig import browser, outply, page_of, photograph, serve, start

GAMES = "--set evaluation.games=2 --set evaluation.promotion_games={0}"
GAMES += " --set evaluation.final_games={0}"
Path("reward.py").write_text(
    "import json, sys\n"
    "for line in sys.stdin:\n"
    "    groups = json.loads(line)['groups']\n"
    "    rewards = [[ord(move[2]) for move in group['moves']] for group in groups]\n"
    "    print(json.dumps({'rewards': rewards}), flush=True)\n"
)
outply(f"train --run runs/fal`len --steps 190 --set warm_start.fraction=0.3 {GAMES.format(100)}")
assert outply("status runs/fal`len")["answer"].startswith("Yes: +")

# Groups that another reward made are not explained by this one's formula.
shutil.copytree("runs/fal`len", "idle")
idle = start("learner --run idle --steps 400 --set reward.source=outcome")
page_of("idle")
idle.send_signal(signal.SIGINT)
idle.wait()
assert not json.loads(Path("idle/groups.json").read_text())["groups"]

# The final match says nothing of later weights, whether the run is live or stopped.
shutil.copytree("runs/fal`len", "unplayed")
unplayed = start("train --run unplayed --steps 1000000 --set checkpoint.every_steps=1000000")
while outply("status unplayed")["step"] <= 190:
    time.sleep(0.2)
assert outply("status unplayed")["answer"].startswith("At step ")
unplayed.send_signal(signal.SIGINT)
unplayed.wait()
assert outply("status unplayed")["answer"].startswith("At step ")

ended = outply("train --run runs/fal`len --steps 230 --set grpo.learning_rate=0.5")
for run, settings in [
    ("program", shlex.quote(f"reward.command={sys.executable} reward.py")),
    ("shaped", "model.width=64"),
    ("outcome", "reward.source=outcome"),
]:
    flags = (
        f"--init runs/fal`len@reference --steps 2 --set grpo.groups_per_step=4 {GAMES.format(2)}"
    )
    outply(f"train --run runs/{run} {flags} --set {settings}")
best, newest = (ended[match]["elo"] for match in ["match", "latest_match"])
status = outply("status runs/fal`len")
assert (status["latest"]["step"], status["latest"]["elo"]) == (230, newest)
server, url = serve("runs")

with browser() as page:
    page.goto(url)
    answer = page.locator("#answers .big").first
    expect(answer).to_have_text(f"No longer: best {best:+.0f} Elo, newest {newest:+.0f}")
    expect(answer).to_have_class("big bad")
    assert status["answer"] == answer.inner_text()
    advice = page.locator("[data-id=strength_lost] code").inner_text()
    assert (
        outply(f"{advice.removeprefix('outply ')} --run again --steps 1 {GAMES.format(2)}")["steps"]
        == 1
    )

    comparison = page.locator("#comparison")
    expect(comparison).to_contain_text("These runs share one reference")
    expect(comparison.locator("thead")).to_contain_text("grpo.learning_rate")
    expect(comparison.locator("thead")).not_to_contain_text("model.")
    photograph(page, "fallen")

    # Nothing of these runs changes, so nothing is redrawn.
    page.evaluate(
        "window.changes = 0; new MutationObserver(() => changes++)"
        ".observe(document.body, {childList: true, characterData: true, subtree: true})"
    )
    for _ in range(3):
        page.wait_for_event("response", lambda response: response.url.endswith("briefs"))
    assert page.evaluate("changes") == 0

    groups = page.locator("#groups")
    expect(page.locator("#workers")).not_to_contain_text("gone")

    def group_of(run, words):
        page.get_by_role("navigation").get_by_role("button", name=run).click()
        expect(groups.locator(".key")).to_contain_text(words)
        expect(groups.locator(".cg-shapes line")).to_have_count(groups.locator("tbody tr").count())
        headings = groups.locator("th").all_inner_texts()
        cells = [row.locator("td").all_inner_texts() for row in groups.locator("tbody tr").all()]
        return [dict(zip(headings, row, strict=True)) for row in cells]

    def number(text):
        return float(text.replace(",", "").rstrip("%"))

    rows = group_of("program", "Your program gave each reward")
    expect(groups).not_to_contain_text("Quality")
    assert all(97 <= number(row["Reward"]) <= 104 for row in rows)
    photograph(page, "program")

    rows = group_of("shaped", "best shaped score, and falls to 0 at 200 below it")
    top = max(number(row["Shaped"]) for row in rows)
    mean = sum(number(row["Weight"]) * number(row["Reward"]) for row in rows) / 100
    for row in rows:
        quality = max(0, 1 - (top - number(row["Shaped"])) / 200)
        reward = quality + 0.25 * (number(row["Mate"]) - number(row["Repeat"]))
        assert abs(reward - number(row["Reward"])) < 0.006, row
        assert abs(reward - mean - number(row["Advantage"])) < 0.04, row
    photograph(page, "shaped")

    server.kill()
    expect(page.locator("#trouble")).to_be_visible()
    page.get_by_role("navigation").get_by_role("button", name="outcome").click()
    expect(groups).to_contain_text("Its groups cannot be shown, since the server does not answer")
    serve(f"runs --http {url.removeprefix('http://')}")
    for row in group_of("outcome", "played out"):
        assert number(row["Reward"]) == ["lost", "no winner", "won"].index(row["Result"]) / 2
