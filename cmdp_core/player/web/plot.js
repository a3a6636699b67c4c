// Curves on two axes, as marks, and the card that lets one zoom into them.
//
// A plot has the axes `x` and `y`, each { title, range, log }; `lines`, each { name, x, y, colour }
// with any of width, dash and alpha; and `areas`, each { name, x, low, high, colour, alpha }.

import { contains, inset, textWidth } from "./arrange.js";
import { countBelow } from "./buffer.js";
import { COLOURS } from "./colours.js";
import { element } from "./dom.js";
import { segment } from "./marks.js";
import { PictureCard } from "./picture.js";
import { ticksOf } from "./ticks.js";
import { integer, shortNumber, tickText } from "./words.js";

const LEAST_DRAG = 12; // pixels

/** Functions from an axis's values to pixels, and back. */
function axisScale({ range, log }, from, to) {
  const [low, high] = log ? range.map(Math.log10) : range;
  const pixel = (value) =>
    from + ((to - from) * ((log ? Math.log10(value) : value) - low)) / (high - low);
  const value = (at) => {
    const along = low + ((at - from) * (high - low)) / (to - from);
    return log ? 10 ** along : along;
  };
  return { pixel, value };
}

/** The pixels of a curve, without gaps and without points that would not show. */
function pixelsOf(xs, ys, across, up) {
  const points = [];
  xs.forEach((x, at) => {
    const point = [across.pixel(x), up.pixel(ys[at] ?? NaN)];
    const last = points.at(-1);
    if (!Number.isFinite(point[1])) return;
    const near = last && Math.abs(point[0] - last[0]) + Math.abs(point[1] - last[1]) < 2;
    if (!near || at === xs.length - 1) points.push(point);
  });
  return points;
}

/** The `marks` of a plot in a box, the `area` within its axes, and its scales `across` and `up`. */
export function plotMarks({ x, y, lines, areas = [] }, box, type) {
  const size = 0.92 * type;
  const yTicks = ticksOf(y, Math.max(3, Math.min(6, box.height / (3.2 * type))));
  const widest = Math.max(2.2 * size, ...yTicks.map((tick) => textWidth(tickText(tick), size)));
  const margins = {
    left: 1.75 * type + widest,
    right: 0.5 * type,
    top: 0.5 * type,
    bottom: 2.45 * type,
  };
  const area = inset(box, margins);
  const left = area.x;
  const right = area.x + area.width;
  const top = area.y;
  const bottom = area.y + area.height;
  const across = axisScale(x, left, right);
  const up = axisScale(y, bottom, top);

  const marks = [
    { text: x.title, x: (left + right) / 2, y: bottom + 1.85 * type, size },
    { text: y.title, x: box.x + 0.6 * type, y: (top + bottom) / 2, size, turned: true },
    { points: segment(left, bottom, right, bottom), stroke: COLOURS.neutral },
  ];
  const mostTicks = Math.max(3, Math.min(6, area.width / (4 * type)));
  for (const tick of ticksOf({ ...x, whole: true }, mostTicks)) {
    const at = across.pixel(tick);
    marks.push({ points: segment(at, bottom, at, bottom + 0.25 * type), stroke: COLOURS.neutral });
    marks.push({ text: tickText(tick), x: at, y: bottom + 0.85 * type, size });
  }
  for (const tick of yTicks) {
    const at = up.pixel(tick);
    marks.push({ points: segment(left, at, right, at), stroke: COLOURS.neutral, alpha: 0.22 });
    marks.push({ text: tickText(tick), x: left - 0.35 * type, y: at, size, anchor: "end" });
  }

  const inside = areas.map(({ x: xs, low, high, colour, alpha }) => {
    const [upper, lower] = [high, low].map((ys) => pixelsOf(xs, ys, across, up));
    return { points: [...upper, ...lower.reverse()], fill: colour, alpha };
  });
  for (const { x: xs, y: ys, colour, width = 2, dash, alpha } of lines) {
    const points = pixelsOf(xs, ys, across, up);
    const thick = (width * type) / 15;
    if (points.length === 1) {
      inside.push({ circle: [...points[0], 1.3 * thick], fill: colour, alpha });
    } else inside.push({ points, stroke: colour, width: thick, dash, alpha });
  }
  marks.push({ clip: [left - 4, top, area.width + 8, area.height + 3], marks: inside });
  return { marks, area, across, up };
}

/** A panel with a plot, in `this.curves`. A drag zooms in, and the pointer reads off values. */
export class PlotCard extends PictureCard {
  constructor(id, name) {
    super(id, name);
    this.unzoom = element(
      "button",
      { hidden: true, onclick: () => this.setZoom(null) },
      "Reset zoom",
    );
    this.tools.append(this.unzoom);
    this.plot.addEventListener("pointerdown", (event) => this.startDrag(event));
    this.plot.addEventListener("pointermove", (event) => this.continueDrag(event));
    this.plot.addEventListener("pointerup", () => this.finishDrag());
    this.plot.addEventListener("dblclick", () => this.setZoom(null));
  }

  /** `zoom` has the ranges `x` and `y`, or is null. */
  setZoom(zoom) {
    this.zoom = zoom;
    this.unzoom.hidden = !zoom;
    this.draw();
  }

  /** Draws `this.curves` with the viewer's zoom, as `plotMarks` does. */
  zoomedPlot(box, type) {
    const { curves, zoom, drag } = this;
    const ranged = (axis) => ({ ...curves[axis], range: zoom?.[axis] ?? curves[axis].range });
    const drawn = plotMarks({ ...curves, x: ranged("x"), y: ranged("y") }, box, type);
    if (this.onScreen) this.axes = drawn;
    if (drag) {
      const [[x, y], [toX, toY]] = drag;
      drawn.marks.push({ rect: [x, y, toX - x, toY - y], fill: COLOURS.neutral, alpha: 0.25 });
    }
    return drawn;
  }

  startDrag({ offsetX: x, offsetY: y, pointerType, pointerId }) {
    // A finger scrolls the page.
    if (pointerType === "touch" || !this.axes || !contains(this.axes.area, x, y)) return;
    this.drag = segment(x, y, x, y);
    this.plot.setPointerCapture(pointerId);
  }

  continueDrag({ offsetX, offsetY }) {
    if (!this.drag) return;
    this.drag[1] = [offsetX, offsetY];
    this.draw();
  }

  finishDrag() {
    if (!this.drag) return;
    const [drag, { across, up }] = [this.drag, this.axes];
    const range = (scale, axis) => {
      if (Math.abs(drag[0][axis] - drag[1][axis]) < LEAST_DRAG) return undefined;
      return drag.map((point) => scale.value(point[axis])).sort((a, b) => a - b);
    };
    const [x, y] = [range(across, 0), range(up, 1)];
    this.drag = null;
    this.setZoom(x || y ? { x: x ?? this.zoom?.x, y: y ?? this.zoom?.y } : this.zoom);
  }

  at(x, y) {
    if (!this.axes || !contains(this.axes.area, x, y)) return null;
    const episode = Math.max(1, Math.round(this.axes.across.value(x)));
    const values = this.curves.lines
      .filter((line) => line.name && line.x.at(-1) >= episode)
      .map(({ name, x: xs, y: ys }) => `${name} ${shortNumber(ys[countBelow(xs, episode)] ?? 0)}`);
    return values.length
      ? { words: `Episode ${integer(episode)}: ${values.reverse().join(", ")}` }
      : null;
  }
}
