// A line chart, drawn by uPlot, with a readout that gives each line's own nearest point.

import { brief, duration, exact, html, show, svg, whole } from "./dom.js";
import { addKeys, addTouch } from "./gestures.js";

const DASHES = [[], [7, 4], [2, 3], [9, 3, 2, 3]];

const probe = document.body.appendChild(html("i", { hidden: "" }));

/** A canvas cannot use the style sheet's colours by name. */
function colourOf(name, opacity = 1) {
  probe.style.color = `var(--${name})`;
  return getComputedStyle(probe).color.replace(/rgb\((.*)\)/, `rgba($1, ${opacity})`);
}

export const swatch = ({ colour, dash }) =>
  svg("svg", { class: `swatch c${colour}`, viewBox: "0 0 24 8", "aria-hidden": true },
    svg("line", { x1: 0, x2: 24, y1: 4, y2: 4, "stroke-dasharray": DASHES[dash % DASHES.length].join(" ") }));

export class Chart {
  lines = [];
  /** The x that is being read. Without one, the readout gives the last points. */
  cursor = null;

  /** `zoom` is told the stretch of x that the reader asks for, or null for all of it. */
  constructor(parent, { title, hint, format = exact, tick = brief, height = 150, fromZero = true, zoom }) {
    Object.assign(this, { format, tick, height, fromZero, zoom });
    this.owner = html("span", { class: "faint" });
    this.readout = html("ul", { class: "readout" });
    this.frame = html("div", { class: "plot", tabindex: 0, role: "img", "aria-label": `${title}. ${hint}` });
    const caption = html("figcaption", {}, html("b", { title: hint }, title), this.owner);
    this.figure = html("figure", { class: "card", hidden: "" }, caption, this.frame, this.readout);
    parent.append(this.figure);
    addKeys(this.frame, this);
    addTouch(this.frame, this);
    new ResizeObserver(() => this.frame.clientWidth && this.plot?.setSize({ width: this.frame.clientWidth, height })).observe(this.frame);
  }

  /** Each line is {name, colour, dash, points: [{x, step, y, low, high, full}]}. `mark` is an x. */
  set(lines, view, { mark, owner = "" } = {}) {
    const drawn = JSON.stringify([lines, view, mark, owner, colourOf("ink")]);
    if (drawn === this.drawn) return;
    Object.assign(this, { drawn, lines: lines.filter((line) => line.points.length), view, mark });
    this.figure.dataset.points = this.lines.reduce((sum, line) => sum + line.points.length, 0);
    this.figure.hidden = !this.lines.length;
    if (!this.lines.length) return;
    show(this.owner, owner);
    const columns = ({ points }) => ("low" in points[0] ? ["x", "y", "high", "low"] : ["x", "y"]);
    const data = uPlot.join(this.lines.map((line) => columns(line).map((key) => line.points.map((point) => point[key]))));
    const look = JSON.stringify([view.axis, colourOf("ink"), this.lines.map(({ colour, dash, points }) => [colour, dash, points.length > 1])]);
    if (look === this.look) {
      this.plot.setData(data, false);
    } else {
      this.plot?.destroy();
      Object.assign(this, { look, cursor: null, plot: new uPlot(this.options(), data, this.frame) });
    }
    const [min, max] = view.zoom ?? [data[0][0], data[0].length > 1 ? data[0].at(-1) : data[0][0] + 1];
    this.plot.setScale("x", { min, max });
    this.read();
  }

  options() {
    const [series, bands] = [[{}], []];
    this.lines.forEach(({ colour, dash, points }, at) => {
      const [stroke, hasBand] = [colourOf(`c${colour}`), "low" in points[0]];
      const isFull = (plot) => plot.data[0].flatMap((x, index) => (this.lines[at].points.some((point) => point.x === x && point.full) ? index : []));
      const dots = hasBand ? { show: true, size: 9, fill: stroke, filter: isFull } : { show: points.length === 1, fill: stroke };
      series.push({ stroke, width: 1.6, dash: DASHES[dash % DASHES.length].map((length) => length * devicePixelRatio), spanGaps: true, points: dots });
      if (!hasBand) return;
      series.push(...[0, 1].map(() => ({ stroke: "transparent", spanGaps: true, points: { show: false } })));
      bands.push({ series: [series.length - 2, series.length - 1], fill: colourOf(`c${colour}`, 0.2 / Math.sqrt(this.lines.length)) });
    });
    const axis = (format, size, space) => ({
      size, space, stroke: colourOf("faint"), font: "11px system-ui", ticks: { show: false },
      grid: { stroke: colourOf("rule"), width: 1 }, values: (_, splits) => splits.map((value) => format(value)),
    });
    const across = { seconds: (x) => `${exact(x)} s`, core_minutes: exact }[this.view.axis] ?? ((x) => (Number.isInteger(x) ? whole(x) : ""));
    const range = (_, min, max) =>
      min === null || (min === 0 && max === 0) ? [0, 1] : uPlot.rangeNum(this.fromZero ? Math.min(0, min) : min, this.fromZero ? Math.max(0, max) : max, 0.1, true);
    const select = (plot) => {
      const { left, width } = plot.select;
      plot.setSelect({ width: 0, height: 0 }, false);
      if (width > 3) this.zoom([left, left + width].map((at) => plot.posToVal(at, "x")));
    };
    const follow = (plot) => {
      if (!this.isMouseIn) return;
      this.cursor = plot.cursor.left >= 0 ? plot.posToVal(plot.cursor.left, "x") : null;
      this.read();
    };
    const bind = {
      dblclick: () => () => this.zoom(null),
      mousemove: (_, __, handle) => (event) => ((this.isMouseIn = true), handle(event)),
    };
    return {
      width: this.frame.clientWidth, height: this.height, padding: [8, 22, 0, 0], series, bands, legend: { show: false },
      scales: { x: { time: false, auto: false }, y: { range } },
      axes: [axis(across, 24, 70), axis(this.tick, 50, 28)],
      cursor: { y: false, points: { show: false }, drag: { setScale: false }, bind },
      hooks: { setCursor: [follow], setSelect: [select], draw: [(plot) => this.drawMark(plot)] },
    };
  }

  drawMark({ ctx, bbox, scales }) {
    if (!(this.mark > scales.x.min && this.mark < scales.x.max)) return;
    const x = this.plot.valToPos(this.mark, "x", true);
    ctx.save();
    Object.assign(ctx, { strokeStyle: colourOf("faint"), lineWidth: devicePixelRatio });
    ctx.setLineDash([3 * devicePixelRatio]);
    ctx.stroke(new Path2D(`M${x} ${bbox.top}v${bbox.height}`));
    ctx.restore();
  }

  moveTo(x) {
    Object.assign(this, { cursor: x ?? null, isMouseIn: false });
    this.plot?.setCursor({ left: this.cursor === null ? -10 : this.plot.valToPos(x, "x"), top: 10 });
    this.read();
  }

  read() {
    const entry = (line) => {
      const target = this.cursor ?? this.view.zoom?.[1] ?? line.points.at(-1).x;
      const { x, step, y, low, high } = line.points.reduce((best, point) => (Math.abs(point.x - target) < Math.abs(best.x - target) ? point : best));
      const interval = low !== null && low < high ? ` (${this.format(low)} to ${this.format(high)})` : "";
      const place = { step: "", seconds: `, ${duration(x)}`, since: `, ${whole(x)} since the reference`, core_minutes: `, ${brief(x)} core-minutes` }[this.view.axis];
      return html("li", {}, swatch(line), line.name ? `${line.name}: ` : "", html("b", {}, this.format(y)), `${interval} at step ${whole(step)}${place}`);
    };
    show(this.readout, this.lines.map(entry));
  }
}
