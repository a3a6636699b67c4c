// The marks of one step of a box: its pictures and, for a saved file, its text as well.
//
// A picture has a `title`. It shows the world, or the contexts if `map` is set. It may have packed
// `values` with their `scale`, `top` and `power`; `arrows` from place to place; and a `trajectory`
// with the `place` and `action` of the `probe` that ends it.

import { fitted, inset, LINE, sideBySide, textWidth, titleMark } from "./arrange.js";
import { unpack } from "./buffer.js";
import { colourBarBelow, powerScale } from "./legend.js";
import { mapMarks, pointOf } from "./map.js";
import { aspectOf, fitScene, PROBE, sceneMarks } from "./scene.js";
import { shortNumber, wrapped } from "./words.js";

const BAR_HEIGHT = 2.5; // below a picture, in units of the type size
const PICTURE_GAP = 1.2; // between two pictures, in the same units
const FEW_PLACES = 12;
const ACTION = "#F2C230";
const STRESS = "#1380D326";

function scaleOf({ scale, top, power }) {
  return powerScale(scale, top || 1, power);
}

function cellText(value) {
  if (value >= 100) return value.toFixed(0);
  return String(value < 0.01 ? +value.toFixed(3) : +value.toPrecision(value < 1 ? 2 : 3));
}

/** Each place's value as text: on the place, or above it if the places are small and few. */
function valueMarks(scene, fit, type, values, scale) {
  const radius = scene.radius * fit.scale;
  const size = Math.min(0.9 * type, 0.58 * radius);
  const above = size < 10 && scene.cell === "round" && values.length <= FEW_PLACES;
  if (size < 8 && !above) return [];
  return [...values.entries()]
    .filter(([, value]) => value >= (above ? 0 : 0.0005))
    .map(([place, value]) => {
      const [x, y] = fit.point(scene.spots[place]);
      const text = cellText(value);
      if (above) return { text, x, y: y - radius - 0.5 * type, size: 0.9 * type, halo: true };
      return { text, x, y, size, fill: scale.colour(value).share > 0.55 ? "paper" : "ink" };
    });
}

/** An arrowhead at the edge of each place, which leaves its number in view. */
function actionMarks(scene, fit, arrows) {
  const radius = scene.radius * fit.scale;
  const length = Math.max(6, Math.min(12, 0.38 * radius));
  const tip = scene.cell === "square" ? radius + 0.1 * length : radius + length;
  return arrows.map((ends) => {
    const [[x, y], [toX, toY]] = ends.map((place) => fit.point(scene.spots[place]));
    const angle = Math.atan2(toY - y, toX - x);
    const [east, south] = [Math.cos(angle), Math.sin(angle)];
    const matrix = [east, south, -south, east].map((part) => length * part);
    const path = "M0 0L-.8 .6V-.6Z";
    const at = [x + tip * east, y + tip * south];
    return { path, matrix: [...matrix, ...at], fill: ACTION, stroke: "#22303F", width: 1 };
  });
}

function worldMarks(trace, picture, box, type) {
  const { arrows = [], trajectory, probe } = picture;
  const { vector } = trace.context;
  const fit = fitScene(trace.scene, box);
  const titleSize = Math.min(type, (0.92 * box.width) / textWidth(picture.title, 1));
  const marks = [titleMark(picture.title, box, titleSize)];
  if (!picture.values) {
    marks.push(...sceneMarks(trace.scene, box, type, { vector, token: true, trajectory, probe }));
    if (!probe) return marks;
    const [x, y] = fit.point(trace.scene.spots[probe.place]);
    const below = y + Math.max(type, trace.scene.radius * fit.scale);
    return [...marks, { text: probe.action, x, y: below, size: type, fill: PROBE, halo: true }];
  }
  const [values, scale] = [unpack(picture.values), scaleOf(picture)];
  const heat = [...values].map((value) => (Number.isNaN(value) ? null : scale.colour(value)));
  // What would get in the way of the numbers is left out.
  const crowded = values.length > FEW_PLACES / 2 && values.length <= FEW_PLACES;
  const labels = crowded ? [] : trace.scene.labels;
  const scene = { ...trace.scene, landmarks: [], signs: [], labels };
  return [
    ...marks,
    ...sceneMarks(scene, box, type, { heat, chosen: trace.place }),
    ...actionMarks(scene, fit, arrows),
    ...valueMarks(scene, fit, type, values, scale),
    ...colourBarBelow(scale, box, type),
  ];
}

function contextMarks(trace, picture, box, type) {
  const ring = pointOf(trace.map, trace.context);
  const scale = picture.values && scaleOf(picture);
  const looks = scale
    ? [...unpack(picture.values)].map((value) => ({ fill: scale.colour(value) }))
    : trace.map.cells.map(() => ({}));
  const key = scale ? { scale } : { legend: [] };
  return mapMarks(trace.map, [{ title: picture.title, looks, ring }], key, box, type).marks;
}

/** The `marks` of a step's pictures in a box, and the `worlds` among them with their boxes. */
export function figureMarks(trace, { pictures }, box, type) {
  const width = (box.width - PICTURE_GAP * type * (pictures.length - 1)) / pictures.length;
  const worlds = [];
  const marks = pictures.flatMap((picture, at) => {
    const share = { ...box, x: box.x + at * (width + PICTURE_GAP * type), width };
    if (picture.map) return contextMarks(trace, picture, share, type);
    const room = inset(share, { bottom: BAR_HEIGHT * type });
    const [own] = sideBySide(room, 1, aspectOf(trace.scene), type).boxes;
    worlds.push({ picture, box: own });
    return worldMarks(trace, picture, own, type);
  });
  return { marks, worlds };
}

/** The value of a place in a picture, in words. */
export function placeWords(trace, picture, place) {
  const value = picture.values ? unpack(picture.values)[place] : NaN;
  const shown = Number.isNaN(value) ? "" : `: ${shortNumber(value)}`;
  return `${trace.scene.names[place]}${shown}.`;
}

/** An equation as one line of text. */
export function equationText({ name, formula, numbers, result }) {
  return [name, formula, numbers, result].filter(Boolean).join(" = ");
}

/** A whole step as a slide: the box, the pictures and the arithmetic. Returns its size too. */
export function stepSlide(trace, step) {
  const [size, left, right, width] = [15, 20, 470, 1200];
  const text = (words, x, y, more) => ({ text: words, x, y, size, anchor: "start", ...more });
  const marks = [text(trace.title, left, 28, { size: 20, bold: true })];
  let y = 66;
  for (const line of trace.lines) {
    const rows = [line.text, line.formula].filter(Boolean);
    const height = rows.length * LINE * size + 6;
    if (line.name === step.line) {
      marks.push({ rect: [left - 6, y - 0.9 * size, right - left - 14, height], fill: STRESS });
    }
    marks.push(text(line.number, left + 42, y, { anchor: "end", alpha: 0.6 }));
    const x = left + 54 + 16 * line.indent;
    marks.push(...rows.map((row, at) => text(row, x, y + at * LINE * size)));
    y += height;
  }
  const boxEnd = y;

  marks.push(text(step.title, right, 28, { size: 20, bold: true }));
  const room = { x: right, y: 50, width: width - right - left, height: 350 };
  marks.push(...figureMarks(trace, step, room, 16).marks);
  y = 400;
  const write = (words, more) => marks.push(text(words, right, (y += LINE * size), more));
  wrapped(step.words, 88).forEach((words) => write(words));
  if (step.about) write(step.about, { bold: true });
  for (const [at, row] of step.table ? [step.table.head, ...step.table.rows].entries() : []) {
    y += LINE * size;
    const bold = at === step.table.stressed + 1 && at > 0;
    const cell = (words, column) =>
      text(fitted(words, 135, size), right + 142 * column, y, { bold });
    marks.push(...row.map(cell));
  }
  step.equations.forEach((equation) => write(equationText(equation)));

  y = Math.max(y, boxEnd) + size;
  const where = `Episode ${trace.episode}, ${trace.context.name}. ${trace.source}.`;
  for (const words of [`${where} ${trace.key} ${trace.notes}`, trace.credit].flatMap((one) =>
    wrapped(one, 180),
  )) {
    marks.push(text(words, left, (y += 15), { size: 11 }));
  }
  const height = y + left;
  return { marks: [{ rect: [0, 0, width, height], fill: "paper" }, ...marks], width, height };
}
