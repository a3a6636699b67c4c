// Sharing a panel's box among its pictures, their titles and their legend. Sizes are in pixels.

import { shortened } from "./words.js";

const LETTER = 0.52; // the mean width of a letter, in units of the type size
export const LINE = 1.4; // the height of a line, in the same units

export function textWidth(text, size) {
  return LETTER * size * text.length;
}

/** A text cut to fit a width. */
export function fitted(text, width, size) {
  return shortened(text, Math.max(2, Math.floor(width / (LETTER * size))));
}

/** The type size for a panel's picture, which grows with it so that a hall can read it. */
export function typeFor({ width, height }) {
  const tall = height > width;
  return Math.max(12, Math.min(26, width / (tall ? 26 : 32), height / 14));
}

/** A box with so much taken off its sides. */
export function inset(box, { left = 0, right = 0, top = 0, bottom = 0 }) {
  const width = box.width - left - right;
  const height = box.height - top - bottom;
  return {
    x: box.x + left,
    y: box.y + top,
    width: Math.max(1, width),
    height: Math.max(1, height),
  };
}

export function contains(box, x, y) {
  return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

/**
 * The boxes of `count` pictures, as large as they can be: in a row, a column or a grid.
 * Each has a line for its title above it. `around` is the box that holds them all.
 */
export function sideBySide(box, count, aspect, type) {
  const [gap, title] = [0.8 * type, LINE * type];
  const grids = Array.from({ length: count }, (_, at) => {
    const columns = count - at;
    const rows = Math.ceil(count / columns);
    const widest = (box.width - gap * (columns - 1)) / columns;
    const tallest = (box.height - (gap / 2) * (rows - 1)) / rows - title;
    return { columns, rows, width: Math.max(1, Math.min(widest, tallest * aspect)) };
  });
  const { columns, rows, width } = grids.reduce((a, b) => (b.width > 1.1 * a.width ? b : a));
  const height = width / aspect;
  const across = width + gap;
  const down = height + title + gap / 2;
  const allWidth = columns * across - gap;
  const allHeight = rows * down - gap / 2 - title;
  const x = box.x + (box.width - allWidth) / 2;
  const y = box.y + title + (box.height - title - allHeight) / 2;
  const boxes = Array.from({ length: count }, (_, at) => ({
    x: x + (at % columns) * across,
    y: y + Math.floor(at / columns) * down,
    width,
    height,
  }));
  return { boxes, around: { x, y, width: allWidth, height: allHeight } };
}

/** The title above a picture. */
export function titleMark(text, { x, y, width }, type, fill = "ink") {
  const shown = fitted(text, width + 0.5 * type, type);
  return { text: shown, x, y: y - 0.7 * type, size: type, anchor: "start", bold: true, fill };
}

/** What stands in for a picture while the truth is hidden. */
export function hiddenMarks({ x, y, width, height }, type) {
  return [
    { rect: [x, y, width, height], fill: "#8A8F9822" },
    { text: "?", x: x + width / 2, y: y + height / 2, size: 3 * type, alpha: 0.3 },
  ];
}
