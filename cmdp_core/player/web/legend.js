// Legends and colour bars, as marks.

import { fitted, LINE, textWidth } from "./arrange.js";
import { segment } from "./marks.js";
import { roundDown } from "./ticks.js";
import { shortNumber, tickText, wrapped } from "./words.js";

export const BAR_ROOM = 3.4; // beside a picture for its colour bar, in units of the type size
const SWATCH = 1.45;
const BAR_STEPS = 32;

/** An entry has a `text` and a `colour`. It is a square unless it has the `width` of a line. */
function entryMarks({ colour, alpha, width, dash, bold }, lines, x, y, size) {
  const swatch = width
    ? { points: segment(x + 1, y, x + size, y), stroke: colour, width, dash, alpha }
    : { rect: [x, y - 0.45 * size, size, 0.9 * size], fill: colour, alpha };
  const left = x + SWATCH * size;
  const line = (text, at) => ({
    text,
    x: left,
    y: y + 1.1 * size * at,
    size,
    anchor: "start",
    bold,
  });
  return [swatch, ...lines.map(line)];
}

/** The width that a legend takes as a column, if no entry is wrapped. */
export function legendWidth(entries, size) {
  return SWATCH * size + Math.max(0, ...entries.map(({ text }) => textWidth(text, size)));
}

/** A legend as a column in a box, with any `value` on the right. It drops what does not fit. */
export function legendColumn(entries, box, size) {
  const marks = [];
  let y = box.y + 0.6 * size;
  for (const entry of entries) {
    const { text, value = "", bold } = entry;
    const room = box.width - SWATCH * size - textWidth(value, size);
    const lines = wrapped(text, Math.round(room / textWidth("n", size))).map((line) =>
      fitted(line, room + size, size),
    );
    if (y + (lines.length - 1) * 1.1 * size > box.y + box.height) break;
    marks.push(...entryMarks(entry, lines, box.x, y, size));
    marks.push({ text: value, x: box.x + box.width, y, size, anchor: "end", bold });
    y += size * (LINE + 1.1 * (lines.length - 1));
  }
  return marks;
}

/** A legend in rows from the top of a box, and the height that it takes. */
export function legendRows(entries, box, size) {
  const marks = [];
  let [x, row] = [0, 0];
  for (const entry of entries) {
    const text = `${entry.text} ${entry.value ?? ""}`.trim();
    const width = legendWidth([{ text }], size);
    if (x && x + width > box.width) [x, row] = [0, row + 1];
    marks.push(...entryMarks(entry, [text], box.x + x, box.y + LINE * size * (row + 0.5), size));
    x += width + size;
  }
  return { marks, height: entries.length ? LINE * size * (row + 1) : 0 };
}

/**
 * A scale turns a value into a `colour`, and has `ticks` as [share, text].
 * This one runs from 0 to `top`. A `power` below 1 lets small values show.
 */
export function powerScale(scale, top, power = 1, shift = 0) {
  const share = (value) => Math.max(0, (value - shift) / top) ** power;
  const between = power < 1 ? [roundDown(top / 8), roundDown(top / 2)] : [top / 2];
  return {
    scale,
    colour: (value) => ({ scale, share: share(value) }),
    ticks: [0, ...between, top].map((tick) => [share(tick + shift), shortNumber(tick + shift)]),
  };
}

/** A scale over so many decades below `top`. */
export function logScale(scale, top, decades) {
  const share = (value) => 1 + Math.log10(value / top) / decades;
  const highest = Math.floor(Math.log10(top) + 1e-9);
  const stride = Math.ceil(decades / 3);
  const ticks = [0, 1, 2, 3].map((at) => Number(`1e${highest - at * stride}`));
  return {
    scale,
    colour: (value) => ({ scale, share: share(value) }),
    ticks: ticks.map((tick) => [share(tick), tickText(tick)]).filter(([at]) => at > -1e-9),
  };
}

/** An upright colour bar to the right of some pictures, with a word above it. */
export function colourBar({ scale, ticks }, { x, y, width, height }, type, title = "") {
  const left = x + width + 0.55 * type;
  const thick = 0.7 * type;
  const size = 0.88 * type;
  const steps = Array.from({ length: BAR_STEPS }, (_, at) => ({
    rect: [left, y + (height * at) / BAR_STEPS, thick, height / BAR_STEPS + (at < BAR_STEPS - 1)],
    fill: { scale, share: 1 - (at + 0.5) / BAR_STEPS },
  }));
  const labels = ticks.map(([share, text]) => {
    const down = Math.max(0.4 * size, Math.min(height - 0.4 * size, (1 - share) * height));
    return { text, x: left + thick + 0.25 * type, y: y + down, size, anchor: "start" };
  });
  return [...steps, ...labels, { text: title, x: left, y: y - 0.7 * type, size, anchor: "start" }];
}

/** A level colour bar below a picture. */
export function colourBarBelow({ scale, ticks }, { x, y, width, height }, type) {
  const top = y + height + 0.45 * type;
  const thick = 0.6 * type;
  const size = 0.88 * type;
  const steps = Array.from({ length: BAR_STEPS }, (_, at) => ({
    rect: [x + (width * at) / BAR_STEPS, top, width / BAR_STEPS + (at < BAR_STEPS - 1), thick],
    fill: { scale, share: (at + 0.5) / BAR_STEPS },
  }));
  const labels = ticks.map(([share, text]) => {
    const half = textWidth(text, size) / 2;
    const across = Math.max(half, Math.min(width - half, share * width));
    return { text, x: x + across, y: top + thick + 0.7 * size, size };
  });
  return [...steps, ...labels];
}
