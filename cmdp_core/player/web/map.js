// The marks of a map of contexts. `player/maps.py` and `player/plane.py` describe one.

import { shortened, shortNumber } from "./words.js";

export const MAP_VIEWS = ["Choice", "Regret", "Estimate"];
const [REGRET_COLOUR, ESTIMATE_COLOUR] = ["#5F7A8A", "#1380D3"];

/** The boxes of the learner's map, the smaller true one, and the legend. */
export function arrangeMaps({ aspect, form, axes }, box, type) {
  const [line, left] = [1.45 * type, axes.length === 2 ? 1.4 * type : 0];
  const under = axes.length ? line : 0;
  const inset = (x, y, width, height) => ({ x, y: y + line, width, height });
  const room = box.width - left;
  if (form === "strip") {
    const height = Math.max(12, Math.min(room / aspect, (box.height - 6.5 * line) / 2));
    const main = inset(box.x, box.y, room, height);
    const truth = inset(box.x, main.y + height + under + 0.3 * line, room, height);
    return { main, truth, legend: { x: box.x, y: truth.y + height + line, width: room } };
  }
  const beside = Math.min(0.6 * room, (box.height - line - under) * aspect);
  const above = Math.min(room, ((box.height - 2.3 * line - under) * aspect) / 1.42);
  const width = Math.max(beside, above);
  const small = above >= beside ? 0.42 * width : Math.min(room - width - type, Math.max(24, (box.height - 6.2 * line) * aspect), 0.6 * width);
  if (above >= beside) {
    const main = inset(box.x + left + (room - width) / 2, box.y, width, width / aspect);
    const truth = inset(main.x, main.y + main.height + under + 0.3 * line, small, small / aspect);
    const x = truth.x + small + type;
    return { main, truth, legend: { x, y: truth.y + 0.5 * line, width: box.x + box.width - x } };
  }
  const main = inset(box.x + left, box.y, width, width / aspect);
  const truth = inset(main.x + width + type, box.y, small, small / aspect);
  return { main, truth, legend: { x: truth.x, y: truth.y + truth.height + 0.9 * line, width: room - width - type } };
}

function cellRect([x, y, width, height], box, gap) {
  const edge = (share, start, length) => Math.round(start + share * length);
  const [left, right] = [x, x + width].map((share) => edge(share, box.x, box.width));
  const [top, bottom] = [1 - y - height, 1 - y].map((share) => edge(share, box.y, box.height));
  return [left, top, right - left - gap, bottom - top - gap];
}

/** [colour, opacity] of each cell. `cells` is [outcome, its chance, regret, estimate; context]. */
export function cellColours(map, outcomes, cells, view) {
  const count = map.cells.length;
  return map.cells.map((_, at) => {
    const [outcome, chance, regret, estimate] = [0, 1, 2, 3].map((row) => cells[row * count + at]);
    if (view === 0) return [outcomes[outcome].colour, chance > 0.01 ? 0.2 + 0.8 * Math.min(1, chance) : 0];
    if (view === 1) return [REGRET_COLOUR, Math.sqrt(Math.min(1, regret / map.tops.regret))];
    return [ESTIMATE_COLOUR, Math.max(0, Math.min(1, estimate / map.tops.estimate)) || 0];
  });
}

function legendMarks(map, outcomes, view, { x, y, width }, type) {
  const most = Math.floor((width - 1.3 * type) / (0.49 * type));
  const entry = ([fill, alpha, text], at) => [
    { rect: [x, y + 1.4 * type * at - 0.45 * type, 0.9 * type, 0.9 * type], fill, alpha },
    { text: shortened(text, most), x: x + 1.25 * type, y: y + 1.4 * type * at, size: type, anchor: "start" },
  ];
  const scale = (colour, top, power, shift = 0) =>
    [1, 0.5, 0.1].map((share) => [colour, share ** power, shortNumber(share * top * map.units[0] + shift)]);
  const entries = [
    outcomes.filter(({ mishap }) => !mishap).slice(0, 6).map(({ colour, label }) => [colour, 1, label.replace(/^(the|an?) /, "").replace(most < 17 ? " island" : "", "")]),
    scale(REGRET_COLOUR, map.tops.regret, 0.5),
    scale(ESTIMATE_COLOUR, map.tops.estimate, 1, map.units[1]),
  ];
  return entries[view].flatMap(entry);
}

/** The point of a context in the unit square, or null if the map leaves it out. */
export function pointOf(map, { context, vector }) {
  if (context === null) {
    const [x, y] = map.placing.map(([axis, offset, factor]) => (vector[axis] - offset) * factor);
    return x === undefined ? null : [x, y ?? 0.5];
  }
  const cell = map.cells[map.ids.indexOf(context)];
  return cell ? [cell[0] + cell[2] / 2, cell[1] + cell[3] / 2] : null;
}

/** `state` has the `view`, the `colours` of both maps, their `titles`, the `episode` and the `ring`. */
export function mapMarks(map, outcomes, box, type, state) {
  const { main, truth, legend } = arrangeMaps(map, box, type);
  const gap = map.form === "tiles" ? 2 : 0;
  const pixel = ([x, y]) => [main.x + x * main.width, main.y + (1 - y) * main.height];
  const marks = [main, truth].flatMap((area, which) => [
    { text: state.titles[which], x: area.x, y: area.y - 0.75 * type, size: type, anchor: "start", bold: true },
    { rect: [area.x, area.y, area.width, area.height].map(Math.round), fill: "#8A8F9822" },
    ...(state.colours[which]?.map(([fill, alpha], at) => ({ rect: cellRect(map.cells[at], area, gap), fill, alpha })) ?? [
      { text: "?", x: area.x + area.width / 2, y: area.y + area.height / 2, size: 3 * type, alpha: 0.3 },
    ]),
  ]);
  const [across, up] = map.axes;
  if (across) marks.push({ text: `${across} →`, x: main.x + main.width / 2, y: main.y + main.height + 0.8 * type, size: type });
  if (up) marks.push({ text: `${up} →`, x: main.x - 0.8 * type, y: main.y + main.height / 2, size: type, turned: true });
  ["start", "end"].forEach((anchor, end) => {
    const [size, room] = [0.9 * type, (name, length) => length > (0.5 * name?.length + 6) * type];
    if (room(across, main.width)) marks.push({ text: map.ends[0][end], x: main.x + end * main.width, y: main.y + main.height + 0.8 * type, size, anchor });
    if (room(up, main.height)) marks.push({ text: map.ends[1][end], x: main.x - 0.8 * type, y: main.y + (1 - end) * main.height, size, anchor, turned: true });
  });

  const named = map.form === "tiles" && map.cells[0][2] * main.width > 3.5 * type;
  map.cells.forEach((cell, at) => {
    const [x, y, width, height] = cellRect(cell, main, gap);
    const text = named && shortened(map.names[at].split(",")[0], Math.floor(width / (0.52 * type)));
    if (named) marks.push({ text, x: x + width / 2, y: y + Math.min(type, height / 4), size: type, halo: true });
  });
  const radius = Math.max(1, Math.min(2.2, main.width / 190));
  const dots = map.dots.filter(([first]) => first < state.episode);
  marks.push(...dots.map(([, ...point]) => ({ circle: [...pixel(point), radius], fill: "ink", alpha: 0.6 })));
  if (state.ring) {
    const circle = [...pixel(state.ring), Math.max(6, main.width / 26)];
    marks.push({ circle, stroke: "paper", width: 5 }, { circle, stroke: "ink", width: 2.5 });
  }
  return [...marks, ...legendMarks(map, outcomes, state.view, legend, type)];
}

/** The cell under a pixel of either map, or null. */
export function cellAt(map, box, type, x, y) {
  const { main, truth } = arrangeMaps(map, box, type);
  for (const area of [main, truth]) {
    const rects = map.cells.map((cell) => cellRect(cell, area, 0));
    const at = rects.findLastIndex(([left, top, width, height]) => x >= left && x < left + width && y >= top && y < top + height);
    if (at >= 0) return at;
  }
  return null;
}

/** A painting as `fishing` takes it: a bit for each cell, in hex. */
export function paintingOf(bits) {
  return bits.map(Number).join("").replace(/.{4}/g, (digits) => parseInt(digits, 2).toString(16));
}
