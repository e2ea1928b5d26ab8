// A line chart against steps, which the pointer or the arrow keys read values from.

import { brief, html, show, svg, whole } from "./dom.js";

const MARGIN = { left: 44, right: 14, top: 10, bottom: 20 };

function ticks(low, high, count) {
  const rough = (high - low) / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const stride = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.ceil(low / stride);
  return Array.from({ length: Math.floor(high / stride) - first + 1 }, (_, at) => (first + at) * stride + 0);
}

export class Chart {
  lines = [];
  cursor = null;

  constructor(parent, { title, hint, format = brief, height = 140, fromZero = true, empty = "No data yet", isOptional = false }) {
    Object.assign(this, { format, height, fromZero, empty, isOptional });
    this.reading = html("span", { class: "faint" });
    this.legend = html("div", { class: "legend" });
    this.plot = svg("svg", {
      class: "plot", height, tabindex: 0, role: "img", "aria-label": `${title}. ${hint}`,
      pointermove: (event) => this.point(this.stepAt?.(event.offsetX)),
      pointerleave: () => this.point(null),
      blur: () => this.point(null),
      keydown: (event) => this.key(event),
    });
    const caption = html("figcaption", {}, html("b", { title: hint }, title), this.reading);
    this.figure = html("figure", { class: "card" }, caption, this.legend, this.plot);
    parent.append(this.figure);
    new ResizeObserver(() => this.draw()).observe(this.plot);
  }

  /** Each line is {name, colour, dots, points: [{x, y, low, high, full}]}. `marks` are steps. */
  set(lines, marks) {
    Object.assign(this, { lines: lines.filter((line) => line.points.length), marks });
    this.figure.dataset.points = this.lines.reduce((sum, line) => sum + line.points.length, 0);
    this.figure.hidden = this.isOptional && !this.lines.length;
    this.draw();
  }

  point(step) {
    this.cursor = step ?? null;
    this.draw();
  }

  nearest({ points }) {
    const distance = (point) => Math.abs(point.x - (this.cursor ?? points.at(-1).x));
    return points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
  }

  key(event) {
    const [line, move] = [this.lines[0], { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
    if (!line || !move) return;
    event.preventDefault();
    this.point(line.points[line.points.indexOf(this.nearest(line)) + move]?.x ?? this.cursor);
  }

  draw() {
    const width = this.plot.clientWidth;
    const points = this.lines.flatMap((line) => line.points);
    this.label();
    this.plot.setAttribute("height", points.length ? this.height : 60);
    if (!points.length) {
      return this.plot.replaceChildren(svg("text", { x: "50%", y: "50%", "text-anchor": "middle" }, this.empty));
    }
    const values = points.flatMap((point) => [point.low ?? point.y, point.high ?? point.y]);
    if (this.fromZero) values.push(0);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const pad = 0.06 * (most - least) || 1;
    const [low, high] = [least === 0 ? 0 : least - pad, most + pad];
    const first = Math.min(...points.map((point) => point.x));
    const last = Math.max(first + 4, ...points.map((point) => point.x));
    const [across, down] = [width - MARGIN.left - MARGIN.right, this.height - MARGIN.top - MARGIN.bottom];
    const x = (step) => MARGIN.left + (across * (step - first)) / (last - first);
    const y = (value) => MARGIN.top + (down * (high - value)) / (high - low);
    this.stepAt = (offset) => first + ((offset - MARGIN.left) * (last - first)) / across;

    const upright = (step) => svg("line", { class: "mark", x1: x(step), x2: x(step), y1: y(low), y2: y(high) });
    this.plot.replaceChildren(
      ...ticks(low, high, this.height / 35).flatMap((value) => [
        svg("line", { class: "grid", x1: x(first), x2: x(last), y1: y(value), y2: y(value) }),
        svg("text", { x: MARGIN.left - 5, y: y(value) + 4, "text-anchor": "end" }, this.format(value)),
      ]),
      ...ticks(first, last, Math.min(last - first, Math.max(2, width / 70))).map((step) =>
        svg("text", { x: x(step), y: this.height - 4, "text-anchor": "middle" }, brief(step))),
      ...this.marks.filter((step) => step > first && step < last).map(upright),
      ...(this.cursor === null ? [] : [upright(this.nearest(this.lines[0]).x)]),
      ...this.lines.map((line) => trace(line, x, y)),
    );
  }

  label() {
    const value = (line) => {
      const { y, low, high } = this.nearest(line);
      return this.format(y) + (low < high ? ` (${this.format(low)} to ${this.format(high)})` : "");
    };
    const [line] = this.lines;
    const named = this.lines.filter((each) => each.name);
    show(this.reading, line ? `${named.length ? "" : `${value(line)} `}at step ${whole(this.nearest(line).x)}` : "");
    show(this.legend, named.map((each) => html("span", { class: `c${each.colour}` }, `${each.name} ${value(each)}`)));
  }
}

function trace({ points, colour, dots }, x, y) {
  const path = (list, key) => list.map((point) => `${x(point.x)},${y(point[key])}`).join(" ");
  const dot = (point) =>
    svg("circle", { class: point.full ? "dot full" : "dot", cx: x(point.x), cy: y(point.y), r: point.full ? 4.5 : 3 });
  return svg("g", { class: `c${colour}` },
    dots ? svg("polygon", { class: "band", points: `${path(points, "high")} ${path(points.toReversed(), "low")}` }) : null,
    svg("polyline", { class: "line", points: path(points, "y") }),
    dots || points.length === 1 ? points.map(dot) : []);
}
