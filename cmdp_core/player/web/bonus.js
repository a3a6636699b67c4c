// The Bonus decay panel: both bonuses against the laws 1/n and 1/√n, and a map of what is left.

import { inset, LINE, sideBySide, titleMark } from "./arrange.js";
import { countBelow, unpack } from "./buffer.js";
import { COLOURS } from "./colours.js";
import { colourBarBelow, legendRows, logScale } from "./legend.js";
import { PANELS } from "./look.js";
import { PlotCard } from "./plot.js";
import { aspectOf, placeAt, sceneMarks } from "./scene.js";
import { cellOfTable, readTable, tableMarks, tableRows } from "./table.js";
import { shortNumber } from "./words.js";

// The ratio of the last to the first episode that one point of a trend averages.
const WINDOW = 2.25;
const LAW_SPAN = 16; // the laws start from the trend at this fraction of the episodes so far
const MAP_DECADES = 2;
const LAWS = [
  { exponent: 0.5, text: "1/√n" },
  { exponent: 1, text: "1/n" },
];
const KINDS = [
  { name: "reward", colour: COLOURS.rewardBonus },
  { name: "dynamics", colour: COLOURS.bonus },
];
export const BONUS_MAPS = {
  "": { name: "Both bonuses", title: "Bonus left", kinds: [0, 1] },
  rewardbonus: { name: "Reward bonus", title: "Reward bonus", kinds: [0] },
  dynamicsbonus: { name: "Dynamics bonus", title: "Dynamics bonus", kinds: [1] },
};

/** A curve without the noise of changing contexts: its means over windows that grow with x. */
export function trendOf({ x, y }) {
  const [last, trend] = [x.at(-1) ?? 0, { x: [], y: [] }];
  const add = (from, to) => {
    const first = countBelow(x, from);
    const end = countBelow(x, Math.floor(to) + 1);
    const mean = (values) =>
      values.slice(first, end).reduce((sum, one) => sum + one, 0) / (end - first);
    if (end <= first || mean(x) <= trend.x.at(-1)) return;
    trend.x.push(mean(x));
    trend.y.push(mean(y));
  };
  add(1, 1);
  for (let from = 1; from * WINDOW < last; from *= WINDOW ** 0.25) add(from, from * WINDOW);
  add(last / WINDOW, last);
  return trend;
}

/** A trend's value at an episode, on the straight line between its points in log-log. */
function trendAt({ x, y }, episode) {
  const after = x.findIndex((one) => one >= episode);
  if (after <= 0) return y.at(after);
  const share = Math.log(episode / x[after - 1]) / Math.log(x[after] / x[after - 1]);
  return y[after - 1] ** (1 - share) * y[after] ** share;
}

/** The trends of one run's bonuses, with `raw` values. A bonus that is always 0 is left out. */
function bonusLines(buffer, { episode, curveEnds }, measure) {
  const lines = KINDS.map(({ name, colour }) => {
    const key = `${name}_bonus_${measure}`;
    const raw = buffer.curve(key, episode, curveEnds[key]);
    return { name, colour, raw, ...trendOf(raw), width: 3.5 };
  });
  return lines.filter(({ y }) => y.some((value) => value > 0));
}

/** The larger of a run's bonuses, to which the laws are held. */
function leading(lines) {
  return lines.toSorted((a, b) => b.y.at(-1) - a.y.at(-1))[0];
}

/** The plot of the bonuses, with the `laws` among its lines and the `slope` that they span. */
export function bonusPlot({ buffers, frames, look, previous }, side) {
  const { run } = buffers[side];
  const own = bonusLines(buffers[side], frames[side], "mean");
  const lines = [...own];
  if (look.largest) {
    const dotted = (line) => ({ ...line, name: `largest ${line.name}`, width: 2, dash: [1, 5] });
    lines.unshift(...bonusLines(buffers[side], frames[side], "max").map(dotted));
  }
  const { episode } = frames[0];
  const alone = own.length > 0 && buffers.length === 1;
  const before =
    alone && previous && leading(bonusLines(previous, { episode, curveEnds: {} }, "mean"));
  if (before) {
    lines.unshift({
      ...before,
      name: "previous run",
      colour: COLOURS.neutral,
      width: 2,
      alpha: 0.7,
    });
  }
  const rival = buffers[side + 1] && leading(bonusLines(buffers[1], frames[1], "mean"));
  if (rival) {
    lines.unshift({
      ...rival,
      name: `${buffers[1].run.title}: ${rival.name}`,
      colour: COLOURS.rival,
    });
  }

  const lead = leading(own);
  const last = Math.max(10, run.episodes);
  let [laws, slope] = [[], null];
  if (lead?.y.at(-1) > 0) {
    const from = Math.max(1, lead.x.at(-1) / LAW_SPAN);
    const start = trendAt(lead, from);
    const to = Math.min(last, from * LAW_SPAN * Math.sqrt(WINDOW));
    laws = LAWS.map(({ exponent, text }) => {
      const expected = exponent === run.decayExponent;
      const x = [from, to];
      const y = [start, start * (from / to) ** exponent];
      return {
        x,
        y,
        text,
        expected,
        colour: expected ? "ink" : COLOURS.neutral,
        width: 1.5,
        dash: [5, 5],
      };
    });
    if (from > 1 && start > 0) slope = Math.log(lead.y.at(-1) / start) / Math.log(LAW_SPAN);
  }
  const values = [...lines, ...laws].flatMap(({ y }) => y).filter((value) => value > 0);
  const powers = (values.length ? values : [1]).map(Math.log10);
  const high = Math.ceil(4 * Math.max(...powers) + 0.2) / 4;
  const low = Math.max(high - 8, Math.min(high - 2, Math.floor(2 * Math.min(...powers) - 0.2) / 2));
  return {
    x: { title: "Episode n", log: true, range: [1, last] },
    y: { title: "Bonus per step", log: true, range: [10 ** low, 10 ** high] },
    lines: [...laws, ...lines],
    legend: lines.toReversed().map((line) => ({ ...line, text: line.name })),
    laws,
    slope,
  };
}

export class BonusPanel extends PlotCard {
  constructor() {
    super("bonus", PANELS.bonus);
  }

  /**
   * `sources` has the `buffers` and `frames` of the runs, the `look`, any `previous` run, and the
   * frames that Occupancy has `held`, in its layout or `asTables`.
   * In a race the first learner with a bonus is drawn.
   */
  show(sources) {
    const { buffers, held, look, asTables } = sources;
    const side = Math.max(
      0,
      buffers.findIndex(({ run }) => run.bonusTops.some(Boolean)),
    );
    const { run } = buffers[side];
    const frame = held[side];
    const map = BONUS_MAPS[look.bonus];
    const curves = bonusPlot(sources, side);
    const { scale } = run.scene.units;
    const sum = (parts) =>
      Array.from(parts[0], (_, at) => scale * parts.reduce((all, part) => all + part[at], 0));
    let left;
    if (asTables) {
      const tables = map.kinds.map((kind) =>
        readTable(frame.tables[`${KINDS[kind].name}Bonus`], look.action),
      );
      left = { ...tables[0], values: sum(tables.map(({ values }) => values)) };
    } else {
      const both = unpack(frame.bonus);
      const places = run.scene.spots.length;
      left = {
        values: sum(map.kinds.map((kind) => both.subarray(kind * places, (kind + 1) * places))),
      };
    }
    const top = scale * map.kinds.reduce((all, kind) => all + run.bonusTops[kind], 0);
    this.run = run;
    this.frame = frame;
    this.map = map;
    this.curves = curves;
    this.left = left;
    this.asTables = asTables;
    this.ready = true;
    this.scale = logScale("violet", top || 1, MAP_DECADES);
    this.subject = `${run.title}, episode ${sources.frames[side].episode}`;

    const law = curves.laws.find(({ expected }) => expected);
    const theory = law ? ` In theory it tends to ${law.text}.` : "";
    const lead = asTables
      ? "The map is of step against state."
      : "Reward for untried actions, so it explores.";
    const slope =
      curves.slope === null
        ? ""
        : `slope ${curves.slope.toFixed(1).replace("-0.0", "0.0").replace("-", "−")}`;
    const note = [buffers.length > 1 && run.title, slope].filter(Boolean).join(", ");
    this.describe(this.name, `${lead}${theory}`, note);
    this.draw();
  }

  marks(box, type) {
    const { curves, run } = this;
    if (!curves.legend.length) {
      const text = run.has.bonus
        ? "The bonus is 0, so nothing decays."
        : `${run.title} plans with no bonus.`;
      if (this.onScreen) this.axes = this.mapBox = null;
      return [
        { text, x: box.x + box.width / 2, y: box.y + box.height / 2, size: 1.1 * type, alpha: 0.7 },
      ];
    }
    const tall = box.height > 0.85 * box.width;
    const [plotBox, mapBox] = tall
      ? [inset(box, { bottom: 0.44 * box.height }), inset(box, { top: 0.58 * box.height })]
      : [inset(box, { right: 0.31 * box.width }), inset(box, { left: 0.71 * box.width })];
    return [...this.curveMarks(plotBox, type), ...this.mapMarks(mapBox, type)];
  }

  curveMarks(box, type) {
    const legend = legendRows(this.curves.legend, inset(box, { left: 0.2 * type }), 0.95 * type);
    const plotBox = inset(box, { top: legend.height, right: 2 * type });
    const { marks, across, up } = this.zoomedPlot(plotBox, type);
    let lowest = -Infinity; // the labels keep a line apart
    for (const { x, y, text, expected, colour } of this.zoom ? [] : this.curves.laws) {
      lowest = Math.max(up.pixel(y[1]), lowest + 1.05 * type);
      const label = { text, x: across.pixel(x[1]) + 0.3 * type, y: lowest, size: type };
      marks.push({ ...label, anchor: "start", bold: expected, fill: colour, halo: true });
    }
    return [...marks, ...legend.marks];
  }

  mapMarks(room, type) {
    const { run, left, scale, asTables } = this;
    const aspect = asTables ? 0.9 : aspectOf(run.scene);
    const [box] = sideBySide(inset(room, { bottom: 1.65 * LINE * type }), 1, aspect, type).boxes;
    if (this.onScreen) this.mapBox = box;
    const heat = left.values.map((value) => (Number.isNaN(value) ? null : scale.colour(value)));
    return [
      titleMark(this.map.title, box, type),
      ...(asTables
        ? tableMarks(left, heat, box)
        : sceneMarks(run.scene, box, type, { heat, bare: true })),
      ...colourBarBelow(scale, box, type),
    ];
  }

  at(x, y) {
    const { run, left, mapBox, asTables } = this;
    if (!mapBox) return null;
    const cell = asTables ? cellOfTable(run.table, mapBox, x, y) : null;
    const index = asTables ? cell?.index : placeAt(run.scene, mapBox, x, y);
    if (!Number.isInteger(index)) return super.at(x, y);
    const value = left.values[index];
    const words = Number.isNaN(value)
      ? "out of reach"
      : `bonus ${shortNumber(value)} for the policy's action`;
    const where = cell?.name ?? `${run.scene.names[index]}, step ${this.frame.steps[index] + 1}`;
    return { words: `${where}: ${words}` };
  }

  rows() {
    const { curves, run, frame, left, map, asTables } = this;
    const points = curves.legend.flatMap(({ name: series, raw }) =>
      raw.x.map((episode, at) => ({ series, episode, bonus: raw.y[at] })),
    );
    const places = asTables
      ? tableRows(run.table)
      : run.scene.names.map((state, at) => ({ state, step: frame.steps[at] + 1 }));
    const { episode, name: context } = frame;
    const series = `${map.name} by state`;
    return [
      ...points,
      ...places.map((place, at) => ({
        series,
        episode,
        bonus: left.values[at],
        context,
        ...place,
      })),
    ];
  }
}
