// The marks of maps of contexts. `player/maps.py` and `player/plane.py` describe a map.

import { fitted, hiddenMarks, inset, LINE, sideBySide, textWidth, titleMark } from "./arrange.js";
import { unpack } from "./buffer.js";
import { BAR_ROOM, colourBar, legendColumn, legendRows, legendWidth } from "./legend.js";

const STRIP_ASPECT = 4.6;

/** A map's packed cells, as an object for each context. Values are in the world's own units. */
export function readCells(map, packed) {
  const values = unpack(packed);
  const count = map.cells.length;
  const [scale, shift] = map.units;
  return map.cells.map((_, at) => ({
    outcome: values[at],
    probability: values[count + at],
    regret: scale * values[2 * count + at],
    estimate: scale * values[3 * count + at] + shift,
  }));
}

/** The look of a cell that shows a policy's aim. It is paler the more often the policy fails. */
export function aimLook(outcomes, { outcome, probability }) {
  return {
    fill: outcomes[outcome].colour,
    alpha: probability > 0.01 ? 0.2 + 0.8 * Math.min(1, probability) : 0,
  };
}

export function outcomeLegend(outcomes) {
  const aims = outcomes.filter(({ mishap }) => !mishap);
  return aims.map(({ colour, label }) => ({ colour, text: label.replace(/^(the|an?) /, "") }));
}

function cellRect([x, y, width, height], box, gap) {
  const edge = (share, start, length) => Math.round(start + share * length);
  const [left, right] = [x, x + width].map((share) => edge(share, box.x, box.width));
  const [top, bottom] = [1 - y - height, 1 - y].map((share) => edge(share, box.y, box.height));
  return [left, top, right - left - gap, bottom - top - gap];
}

/** The point of a frame's context in the unit square, or null if the map leaves it out. */
export function pointOf(map, { context, vector }) {
  if (context === null) {
    const [x, y] = map.placing.map(([axis, offset, factor]) => (vector[axis] - offset) * factor);
    return x === undefined ? null : [x, y ?? 0.5];
  }
  const cell = map.cells[map.ids.indexOf(context)];
  return cell ? [cell[0] + cell[2] / 2, cell[1] + cell[3] / 2] : null;
}

/** An axis's name between the values at its ends, along the bottom or the left side of a box. */
function axisMarks(name, ends, box, type, upright) {
  const size = 0.88 * type;
  const length = upright ? box.height : box.width;
  const at = (share) =>
    upright
      ? { x: box.x - 0.75 * type, y: box.y + (1 - share) * length, size, turned: true }
      : { x: box.x + share * length, y: box.y + box.height + 0.8 * type, size };
  const [low, high] = ends.map((end) => end.replace("-", "−"));
  const room = length - 2 * Math.max(textWidth(low, size), textWidth(high, size));
  if (textWidth(name, size) > 1.1 * room) {
    return [{ text: fitted(name, 1.1 * length, size), ...at(0.5) }];
  }
  return [
    { text: low, anchor: "start", ...at(0) },
    { text: name, ...at(0.5) },
    { text: high, anchor: "end", ...at(1) },
  ];
}

function oneMap(map, { looks, dots = [], ring }, box, type) {
  const gap = map.form === "tiles" ? 2 : 0;
  const pixel = ([x, y]) => [box.x + x * box.width, box.y + (1 - y) * box.height];
  const rects = map.cells.map((cell) => cellRect(cell, box, gap));
  const marks = [
    ...(gap ? rects : [cellRect([0, 0, 1, 1], box, 0)]).map((rect) => ({
      rect,
      fill: "#8A8F9822",
    })),
    ...rects.map((rect, at) => ({ rect, ...looks[at] })),
  ];
  if (gap && rects[0][2] > 3 * type) {
    rects.forEach(([x, y, width, height], at) => {
      const text = fitted(map.names[at].split(/[,:]/)[0], width, 0.85 * type);
      marks.push({
        text,
        x: x + width / 2,
        y: y + Math.min(0.8 * type, height / 4),
        size: 0.85 * type,
        halo: true,
      });
    });
  }
  marks.push(
    ...dots.map((point) => ({ circle: [...pixel(point), type / 12], fill: "ink", alpha: 0.45 })),
  );
  if (ring) {
    const circle = [...pixel(ring), 0.5 * type];
    marks.push({ circle, stroke: "paper", width: 5 }, { circle, stroke: "ink", width: 2.5 });
  }
  return marks;
}

/**
 * The `marks` of some maps side by side, and their `boxes`.
 *
 * Each picture has a `title`, the `looks` of its cells unless it is hidden, and any `colour` of its
 * title, `dots` and `ring`. The `key` is a `legend`, or a colour `scale` with its `title`.
 */
export function mapMarks(map, pictures, key, box, type) {
  const [size, [across, up]] = [0.92 * type, map.axes];
  const margins = {
    left: up ? LINE * type : 0,
    bottom: across ? LINE * type : 0,
    right: BAR_ROOM * type,
  };
  const below =
    key.legend && (box.width < 29 * type || box.width < 1.5 * box.height || pictures.length > 2);
  const legendHeight = below ? legendRows(key.legend, box, size).height + 0.2 * type : 0;
  if (below) Object.assign(margins, { right: 0, bottom: margins.bottom + legendHeight });
  else if (key.legend) {
    margins.right = Math.min(6.9 * size, legendWidth(key.legend, size)) + 0.6 * type;
  }
  const room = inset(box, margins);
  const strips = Math.min(STRIP_ASPECT, room.width / (room.height / pictures.length - 1.8 * type));
  const { boxes, around } = sideBySide(
    room,
    pictures.length,
    map.form === "strip" ? Math.max(2.2, strips) : map.aspect,
    type,
  );

  const marks = pictures.flatMap((picture, at) => {
    const one = boxes[at];
    const lowest = one.y === boxes.at(-1).y;
    return [
      titleMark(picture.title, one, type, picture.colour),
      ...(picture.looks ? oneMap(map, picture, one, type) : hiddenMarks(one, type)),
      ...(across && lowest ? axisMarks(across, map.ends[0], one, type, false) : []),
      ...(up && one.x === boxes[0].x ? axisMarks(up, map.ends[1], one, type, true) : []),
    ];
  });
  if (below) {
    const y = around.y + around.height + margins.bottom - legendHeight + 0.2 * type;
    marks.push(...legendRows(key.legend, { ...box, y }, size).marks);
  } else if (key.legend) {
    const x = around.x + around.width + 0.6 * type;
    marks.push(...legendColumn(key.legend, { ...around, x, width: box.x + box.width - x }, size));
  } else marks.push(...colourBar(key.scale, around, type, key.title));
  return { marks, boxes };
}

/** The cell under a pixel of a map in a box, or null. */
export function cellAt(map, box, x, y) {
  const at = map.cells.findLastIndex((cell) => {
    const [left, top, width, height] = cellRect(cell, box, 0);
    return x >= left && x < left + width && y >= top && y < top + height;
  });
  return at < 0 ? null : at;
}

/** A painting as `fishing` takes it: a bit for each cell, in hexadecimal. */
export function paintingOf(bits) {
  return bits
    .map(Number)
    .join("")
    .replace(/.{4}/g, (digits) => parseInt(digits, 2).toString(16));
}
