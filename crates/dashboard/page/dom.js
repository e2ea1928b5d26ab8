// Building elements. Text always becomes a text node, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const note = (text) => html("p", { class: "faint" }, text);

export const button = (text, click, attributes = {}) => html("button", { type: "button", click, ...attributes }, text);

export function table(headings, rows) {
  const head = html("tr", {}, headings.map((text) => html("th", { scope: "col" }, text)));
  const body = rows.map((cells) => html("tr", {}, cells.map((cell) => html("td", {}, cell))));
  return html("table", {}, html("thead", {}, head), html("tbody", {}, body));
}

/** Replaces an element's children unless they are the same, which would lose focus and selection. */
export function show(element, ...children) {
  const fresh = html("div", {}, ...children);
  const old = [...element.childNodes];
  const same = old.length === fresh.childNodes.length && old.every((node, at) => node.isEqualNode(fresh.childNodes[at]));
  if (!same) element.replaceChildren(...fresh.childNodes);
}

export const whole = (value) => Math.round(value).toLocaleString("en");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const signed = (value, digits = 0) =>
  value.toLocaleString("en", { signDisplay: "exceptZero", minimumFractionDigits: digits, maximumFractionDigits: digits });
export const interval = (match) => `${signed(match.elo_low)} to ${signed(match.elo_high)}`;
export const brief = (value) =>
  value.toLocaleString("en", { notation: Math.abs(value) < 1e4 ? "standard" : "compact", maximumSignificantDigits: 3 });

export const exact = (value) => value.toLocaleString("en", { maximumSignificantDigits: Math.abs(value) < 1e4 ? 4 : 9 });
export const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function duration(seconds) {
  const [unit, length] = seconds < 120 ? ["s", 1] : seconds < 7200 ? ["min", 60] : ["h", 3600];
  return `${Math.round(seconds / length)} ${unit}`;
}
