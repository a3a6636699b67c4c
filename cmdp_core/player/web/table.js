// Heatmaps of step against state. `player/tables.py` makes them, and names their rows and columns.

import { contains, fitted, inset, LINE, textWidth } from "./arrange.js";
import { unpack } from "./buffer.js";

/** One slice of a packed table, with its `values` row by row. Action 0 stands for all actions. */
export function readTable(packed, action) {
  const [slices, rows, columns] = packed.shape;
  const first = Math.min(action, slices - 1) * rows * columns;
  return {
    rows,
    columns,
    values: Array.from(unpack(packed).subarray(first, first + rows * columns)),
  };
}

/** The cells of a table, given the colour of each. A cell with no colour stays blank. */
export function tableMarks({ rows, columns }, colours, box) {
  const gap = Math.min(box.width / columns, box.height / rows) > 9 ? 1 : 0;
  const xs = Array.from({ length: columns + 1 }, (_, at) =>
    Math.round(box.x + (box.width * at) / columns),
  );
  const ys = Array.from({ length: rows + 1 }, (_, at) =>
    Math.round(box.y + (box.height * at) / rows),
  );
  const cells = colours.map((fill, at) => {
    const row = Math.floor(at / columns);
    const column = at % columns;
    const width = xs[column + 1] - xs[column];
    const height = ys[row + 1] - ys[row];
    return { rect: [xs[column], ys[row], width - gap, height - gap], fill };
  });
  return cells.filter(({ fill }) => fill);
}

/** Every so many of `count` places, with the last, so that at most `most` are left. */
function spaced(count, most) {
  const stride = Math.max(1, Math.ceil((count - 1) / Math.max(1, Math.floor(most) - 1)));
  const places = Array.from({ length: Math.floor((count - 1) / stride) }, (_, at) => at * stride);
  return [...places, count - 1];
}

/** The `boxes` of some tables in a row, the box `around` them, and the `marks` of their axes. */
export function arrangeTables({ states, steps }, box, count, type) {
  const [size, gap] = [0.88 * type, 0.8 * type];
  const names = Math.min(
    0.26 * box.width,
    Math.max(...states.map((name) => textWidth(name, size))),
  );
  const around = inset(box, { left: names + 0.4 * type, top: LINE * type, bottom: 2.1 * type });
  const width = (around.width + gap) / count - gap;
  const boxes = Array.from({ length: count }, (_, at) => ({
    ...around,
    x: around.x + at * (width + gap),
    width,
  }));

  const marks = spaced(states.length, around.height / (1.1 * size)).map((row) => {
    const y = around.y + (around.height * (row + 0.5)) / states.length;
    return {
      text: fitted(states[row], names + 1, size),
      x: around.x - 0.4 * type,
      y,
      size,
      anchor: "end",
    };
  });
  const bottom = around.y + around.height;
  for (const { x } of boxes) {
    for (const column of spaced(steps.length, width / (2.2 * size))) {
      const across = x + (width * (column + 0.5)) / steps.length;
      marks.push({ text: String(steps[column]), x: across, y: bottom + 0.6 * type, size });
    }
    marks.push({ text: "Step", x: x + width / 2, y: bottom + 1.55 * type, size });
  }
  return { boxes, around, marks };
}

/** The cell under a pixel, or null: its `index` among the values, its `row` and its `name`. */
export function cellOfTable({ states, steps }, box, x, y) {
  if (!contains(box, x, y)) return null;
  const row = Math.floor((states.length * (y - box.y)) / box.height);
  const column = Math.floor((steps.length * (x - box.x)) / box.width);
  return { index: row * steps.length + column, row, name: `${states[row]}, step ${steps[column]}` };
}

/** The state and the step of each value, for a CSV file. */
export function tableRows({ states, steps }) {
  return states.flatMap((state) => steps.map((step) => ({ state, step })));
}
