// Keys and touch for a chart. uPlot itself follows the mouse.

const ZOOM_FACTOR = 2;

export function addKeys(element, chart) {
  const zoomBy = (factor) => {
    const { min, max } = chart.plot.scales.x;
    const centre = chart.cursor ?? (min + max) / 2;
    chart.zoom([centre - (centre - min) / factor, centre + (max - centre) / factor]);
  };
  const actions = {
    ArrowLeft: (places, now) => chart.moveTo(places.findLast((x) => x < now) ?? places[0]),
    ArrowRight: (places, now) => chart.moveTo(places.find((x) => x > now) ?? places.at(-1)),
    Home: (places) => chart.moveTo(places[0]),
    End: (places) => chart.moveTo(places.at(-1)),
    "+": () => zoomBy(ZOOM_FACTOR),
    "=": () => zoomBy(ZOOM_FACTOR),
    "-": () => zoomBy(1 / ZOOM_FACTOR),
    Escape: () => chart.zoom(null),
  };
  element.addEventListener("keydown", (event) => {
    if (!chart.plot || !actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    const { min, max } = chart.plot.scales.x;
    actions[event.key](chart.plot.data[0].filter((x) => x >= min && x <= max), chart.cursor ?? max);
  });
  element.addEventListener("blur", () => chart.moveTo(null));
}

/** One finger reads a value, and two keep the points that they came down on under them. */
export function addTouch(element, chart) {
  let held = null;
  const follow = (event) => {
    if (!chart.plot) return;
    const { left, width } = chart.plot.over.getBoundingClientRect();
    const fingers = [...event.targetTouches].map((touch) => touch.clientX - left).sort((a, b) => a - b);
    const values = fingers.map((at) => chart.plot.posToVal(at, "x"));
    if (fingers.length === 1 && !held) chart.moveTo(values[0]);
    if (fingers.length !== 2) return;
    held ??= values;
    const perPixel = (held[1] - held[0]) / Math.max(1, fingers[1] - fingers[0]);
    const min = held[0] - fingers[0] * perPixel;
    if (perPixel > 0) chart.plot.setScale("x", { min, max: min + width * perPixel });
  };
  const release = (event) => {
    if (held && !event.targetTouches.length) {
      held = null;
      chart.zoom([chart.plot.scales.x.min, chart.plot.scales.x.max]);
    } else if (event.cancelable) {
      // The mouse events that follow a tap would move the cursor again.
      event.preventDefault();
    }
  };
  for (const name of ["touchstart", "touchmove"]) element.addEventListener(name, follow, { passive: true });
  for (const name of ["touchend", "touchcancel"]) element.addEventListener(name, release);
}
