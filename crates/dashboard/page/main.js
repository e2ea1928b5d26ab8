// Keeps the page up to date.

import { drawCharts } from "./charts.js";
import { get, html, show } from "./dom.js";
import { updateViewers } from "./inspect.js";
import { drawSummary } from "./summary.js";

const REFRESH_MS = 2000;
const [trouble, tabs] = ["trouble", "runs"].map((id) => document.getElementById(id));
let chosen = 0;

function drawTabs(runs) {
  if (runs.length === 1) return show(tabs, runs[0].name);
  const choose = (index) => () => {
    chosen = index;
    refresh();
  };
  if (!tabs.children.length) {
    tabs.append(...runs.map((run, index) => html("button", { type: "button", class: `c${index}`, click: choose(index) }, run.name)));
  }
  [...tabs.children].forEach((tab, index) => tab.setAttribute("aria-pressed", index === chosen));
}

async function refresh() {
  try {
    const runs = await get("api/runs");
    document.title = `${runs[chosen].name} · outply`;
    drawTabs(runs);
    drawSummary(runs[chosen], chosen);
    drawCharts(runs, runs[chosen]);
    await updateViewers(chosen);
    trouble.hidden = true;
  } catch (error) {
    show(trouble, `This page is out of date (${error.message}). A learner serves it only while it runs; afterwards, use: outply dashboard RUN`);
    trouble.hidden = false;
  }
}

async function keepRefreshing() {
  if (!document.hidden) await refresh();
  setTimeout(keepRefreshing, REFRESH_MS);
}

const { style } = document.documentElement;
style.colorScheme = localStorage.getItem("scheme") ?? "";
document.getElementById("theme").addEventListener("click", () => {
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  localStorage.setItem("scheme", style.colorScheme);
});
keepRefreshing();
