// One picture of a film: some of the player's panels on a 16:9 slide, in type for the back of a hall.

import { shortNumber, unescaped, wrapped } from "./words.js";

export const SLIDE = { width: 1280, height: 720 };
const [TYPE, MARGIN] = [26, 28];

/** Round values within an axis's range. On a log axis they are exponents. */
export function ticksOf({ range: [low, high], type }) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / 4));
  const wanted = unit * [1, 2, 5, 10].find((digit) => digit * unit >= (high - low) / 4.5);
  const step = type === "log" ? Math.max(1, Math.round(wanted)) : wanted;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step || 0);
}

/** The marks of a figure of curves. Plotly takes too long for a film, and its type is too small. */
export function curveMarks({ data, layout: { xaxis, yaxis } }, keys, box, type) {
  const small = 0.85 * type;
  const legend = keys.flatMap(({ text, border }, at) => {
    const [width, style, ...colour] = border.split(" ");
    const [x, y] = [box.x + ((at % 2) * box.width) / 2, box.y + 1.3 * small * ((at >> 1) + 0.5)];
    const swatch = { points: [[x + 6, y], [x + small, y]], stroke: colour.join(" "), width: width.endsWith("em") ? 14 : 4, dash: { dotted: [1, 7], dashed: [4, 8] }[style] };
    return [swatch, { text, x: x + 1.6 * small, y, size: small, anchor: "start" }];
  });
  const [left, right, top, bottom] = [box.x + 4.2 * type, box.x + box.width - type, box.y + 4.4 * small, box.y + box.height - 2.6 * type];
  const scale = ({ range: [low, high] }, from, to) => (value) => from + (to - from) * Math.max(0, Math.min(1, (value - low) / (high - low)));
  const [across, up] = [scale(xaxis, left, right), scale(yaxis, bottom, top)];
  const [along, label] = [(axis, value) => (axis.type === "log" ? Math.log10(value) : value), (axis, tick) => shortNumber(axis.type === "log" ? 10 ** tick : tick)];
  const grid = { stroke: "#8A8F98", alpha: 0.35 };
  const lines = data.filter(({ x }) => x.length).map(({ x, y, fill, fillcolor, line, opacity }) => {
    const points = x.map((one, at) => [across(along(xaxis, one)), up(along(yaxis, y[at] ?? NaN))]).filter(([, height]) => height >= 0);
    const leaves = points.findIndex(([, height]) => height <= top); // a curve that runs off the top ends there
    if (fill !== "toself" && leaves >= 0 && yaxis.type !== "log") points.length = leaves + 1;
    const dash = { dot: [2, 10], dash: [14, 12] }[line?.dash];
    return fill === "toself" ? { points, fill: fillcolor } : { points, stroke: line.color, width: 2 * (line.width ?? 2), dash, alpha: opacity };
  });
  return [
    ...ticksOf(xaxis).flatMap((tick) => [{ points: [[across(tick), top], [across(tick), bottom]], ...grid }, { text: label(xaxis, tick), x: across(tick), y: bottom + 0.8 * type, size: small }]),
    ...ticksOf(yaxis).flatMap((tick) => [{ points: [[left, up(tick)], [right, up(tick)]], ...grid }, { text: label(yaxis, tick), x: left - 8, y: up(tick), size: small, anchor: "end" }]),
    { text: unescaped(xaxis.title.text), x: (left + right) / 2, y: bottom + 2 * type, size: small },
    { text: unescaped(yaxis.title.text), x: box.x + 0.5 * type, y: (top + bottom) / 2, size: small, turned: true },
    ...lines,
    ...legend,
  ];
}

/** `cards` are the player's. `credit` is the run's settings. */
export function slideMarks(heading, cards, credit) {
  const stamp = wrapped(credit, 180);
  const foot = SLIDE.height - 8 - 16 * stamp.length;
  const width = (SLIDE.width - MARGIN) / cards.length - MARGIN;
  const panels = cards.flatMap((card, at) => {
    const box = { x: MARGIN + at * (width + MARGIN), y: 108, width, height: foot - 116 };
    const title = { text: card.title.textContent, x: box.x, y: 84, size: TYPE + 2, bold: true, anchor: "start" };
    return [title, ...(card.keys ? curveMarks(card.figure, card.keys, box, TYPE) : card.ready ? card.marks(box, TYPE) : [])];
  });
  return [
    { rect: [0, 0, SLIDE.width, SLIDE.height], fill: "paper" },
    { text: heading, x: MARGIN, y: 36, size: 34, bold: true, anchor: "start" },
    ...panels,
    ...stamp.map((text, at) => ({ text, x: MARGIN, y: foot + 16 * (at + 0.5), size: 13, anchor: "start" })),
  ];
}
