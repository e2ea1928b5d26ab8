// Building elements. Text always becomes a text node, never markup.

/** An element's handlers are data, so that one that stays on the page can take those of its newer self. */
function listen(element, handlers = {}) {
  element.handlers = handlers;
  for (const name of Object.keys(handlers)) element.addEventListener(name, dispatch);
}

const dispatch = (event) => event.currentTarget.handlers[event.type]?.(event);

function fill(element, attributes, children) {
  const handlers = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") handlers[name] = value;
    else if (value !== undefined) element.setAttribute(name, value);
  }
  listen(element, handlers);
  element.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const note = (text) => html("p", { class: "faint" }, text);

export const button = (text, click, attributes = {}) => html("button", { type: "button", click, ...attributes }, text);

export const option = (value, text) => html("option", { value }, text);

/** `keys` name the rows, if new ones may come between those that are shown. */
export function table(headings, rows, keys = []) {
  const head = html("tr", {}, headings.map((text) => html("th", { scope: "col" }, text)));
  const cell = (content, at) => html("td", { "data-heading": headings[at] }, content === "" ? null : content);
  const body = rows.map((cells, at) => html("tr", { "data-key": keys[at] }, cells.map(cell)));
  return html("table", {}, html("thead", {}, head), html("tbody", {}, body));
}

/** Gives an element these children by changing only what differs, which keeps the focus and any selection. */
export const show = (element, ...children) => morph(element, html("div", {}, ...children));

const keyOf = (node) => node.dataset?.key;

/** No node that stays is moved, even when a row comes before it, since moving one ends a selection in it. */
function morph(old, fresh) {
  const wanted = [...fresh.childNodes];
  const keys = new Set(wanted.map(keyOf));
  [...old.children].filter((child) => keyOf(child) && !keys.has(keyOf(child))).forEach((child) => child.remove());
  wanted.forEach((node, at) => {
    const kept = old.childNodes[at];
    if (!kept || keyOf(kept) !== keyOf(node)) return old.insertBefore(node, kept ?? null);
    if (kept.nodeName !== node.nodeName) return kept.replaceWith(node);
    if (kept instanceof Text) return kept.data === node.data || (kept.data = node.data);
    kept.getAttributeNames().filter((name) => !node.hasAttribute(name)).forEach((name) => kept.removeAttribute(name));
    for (const { name, value } of node.attributes) if (kept.getAttribute(name) !== value) kept.setAttribute(name, value);
    listen(kept, node.handlers);
    morph(kept, node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

/** Gives a menu these options, and chooses the first of the `wanted` values that it has. */
export function showMenu(menu, options, ...wanted) {
  const isSame = options.length === menu.length && options.every((each, at) => each.isEqualNode(menu.options[at]));
  if (!isSame) menu.replaceChildren(...options);
  const value = wanted.map(String).find((each) => options.some((one) => one.value === each));
  if (value !== undefined && value !== menu.value) menu.value = value;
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
