// The Regret panel: the reward lost so far, split by its cause, beside the baselines and any rival.

import { inset } from "./arrange.js";
import { countBelow, rounded } from "./buffer.js";
import { COLOURS } from "./colours.js";
import { legendColumn, legendRows } from "./legend.js";
import { PANELS } from "./look.js";
import { PlotCard } from "./plot.js";
import { roundUp } from "./ticks.js";
import { shortNumber } from "./words.js";

const NEARBY = 3; // a curve at most this many times higher than the learner's stays in view
const AREA_ALPHA = 0.3;
const BASELINE_DASHES = { uniform: [1, 5], single: [6, 6] };

export const REGRET_VIEWS = {
  "": {
    name: "Total regret",
    measure: "cumulative",
    caption: "Reward lost so far against the optimal policy. Flat means learned.",
  },
  each: { name: "Regret per episode", measure: "regret", caption: "Reward lost in each episode." },
  average: {
    name: "Average regret",
    measure: "average",
    caption: "Total regret over the episodes so far. Learning brings it to 0.",
  },
  loglog: {
    name: "Total regret",
    option: "Total regret, log-log",
    measure: "cumulative",
    log: true,
    caption: "Slope 1 is never learning, ½ is √T, and 0 is having finished.",
  },
  error: {
    name: "Model error",
    caption: "The estimate's error along the optimal policy. If both fall, it generalises.",
  },
};

/** The lines of a view of regret, the learner's last. */
function regretLines({ measure }, { buffers, frames, previous, look }) {
  const { episode } = frames[0];
  const curve = (buffer, who, frame) => {
    const end = frame?.curveEnds[`${who}.${measure}`];
    const values = buffer.curve(`${who}.${measure}`, episode, end);
    // Where one point stands for several episodes, the worst of them is drawn.
    const drawn = measure === "regret" ? buffer.curve(`${who}.worst`, episode, end) : values;
    return { ...drawn, values: values.y };
  };
  const spiky = measure === "regret";
  const lines = [];
  if (previous && frames.length === 1) {
    const style = { colour: COLOURS.learner, alpha: 0.35, width: spiky ? 1 : 2.5 };
    lines.push({ name: "previous run", ...curve(previous, "learner"), ...style });
  }
  for (const { name, title } of buffers[0].run.baselines.toReversed()) {
    if (!look.baselines && (name !== "greedy" || frames.length > 1)) continue;
    const style = { colour: COLOURS.neutral, dash: BASELINE_DASHES[name], width: spiky ? 1 : 2.5 };
    lines.push({
      name: title,
      ...curve(buffers[0], name, frames[0]),
      ...style,
      alpha: spiky ? 0.5 : 1,
    });
  }
  const learners = buffers.map((buffer, side) => ({
    name: buffer.run.title,
    ...curve(buffer, "learner", frames[side]),
    colour: side ? COLOURS.rival : COLOURS.learner,
    width: spiky ? 1.5 : 3.5,
    followed: true,
  }));
  return [...lines.filter(({ x }) => x.length), ...learners.reverse()];
}

function errorLines({ buffers: [{ mapsWithEstimates }], frames: [{ episode }] }) {
  const maps = mapsWithEstimates.filter((map) => map.episode <= episode);
  const line = (name, which, dash) => {
    const x = maps.map((map) => map.episode);
    const y = maps.map((map) => map.error[which]);
    return { name, x, y, values: y, colour: COLOURS.learner, width: 3, dash, followed: true };
  };
  return [line("contexts not met", 1, [7, 7]), line("contexts met", 0)];
}

/** The learner's total regret as two areas, one for each cause. */
function causeAreas({ buffers: [buffer], frames: [{ episode, curveEnds }] }) {
  const curve = (name) => buffer.curve(name, episode, curveEnds[name]);
  const [{ x, y: total }, { y: part }] = ["learner.cumulative", "learner.unlearned"].map(curve);
  const bounds = [
    { low: part.map(() => 0), high: part, colour: COLOURS.learner },
    { low: part, high: total, colour: COLOURS.bonus },
  ];
  return buffer.run.causes.map((name, at) => {
    const values = x.map((_, i) => rounded(Math.max(0, bounds[at].high[i] - bounds[at].low[i])));
    return { name, x, values, ...bounds[at], alpha: AREA_ALPHA };
  });
}

function logAxes(lines, episodes) {
  const values = lines.flatMap(({ y }) => y).filter((value) => value > 0);
  const high = values.length ? Math.floor(Math.log10(Math.max(...values))) + 1 : 1;
  const low = Math.max(high - 8, Math.floor(Math.log10(Math.min(...values, 10 ** (high - 1)))));
  return [
    { log: true, range: [1, Math.max(10, episodes)] },
    { log: true, range: [10 ** low, 10 ** high] },
  ];
}

/** A baseline's huge regret must not flatten the learner's curve, so it may leave the plot. */
function linearAxes(lines, others, episode, episodes) {
  const peak = ({ y }) => Math.max(0, ...y);
  const own = Math.max(...lines.filter(({ followed }) => followed).map(peak));
  const nearby = lines.map(peak).filter((one) => one <= NEARBY * own || !own);
  const top = roundUp(Math.max(1.15 * own, ...nearby, Math.min(others, NEARBY * own)) || 1);
  return [{ range: [0, Math.min(roundUp(Math.max(10, episode)), episodes)] }, { range: [0, top] }];
}

/**
 * The plot of a view, with its `legend`. `sources` has the `buffers` and `frames` of the runs, the
 * `look`, and any `previous` run, `luck` of other seeds and `diagnosis`.
 */
export function regretPlot(view, sources) {
  const { buffers, frames, luck, diagnosis } = sources;
  const [{ run }, { episode }] = [buffers[0], frames[0]];
  const lines = view.measure ? regretLines(view, sources) : errorLines(sources);
  const total = view.measure === "cumulative";
  const causes = total && !view.log && frames.length === 1 ? causeAreas(sources) : [];
  if (causes.length && diagnosis?.kind === "too coarse" && diagnosis.unlimited) {
    const x = [0, episode];
    const y = [0, diagnosis.unlimited * episode];
    const line = {
      name: "with unlimited data",
      x,
      y,
      values: y,
      colour: COLOURS.learner,
      dash: [1, 5],
    };
    if (y[1] <= lines.at(-1).y.at(-1)) lines.unshift(line);
  }
  const band =
    total && luck?.x.length ? [{ ...luck, colour: COLOURS.neutral, alpha: AREA_ALPHA }] : [];
  const now = band.length && Math.min(countBelow(luck.x, episode), luck.x.length - 1);
  const [x, y] = view.log
    ? logAxes(lines, run.episodes)
    : linearAxes(lines, band[0]?.high[now] ?? 0, episode, run.episodes);

  const entry = (series) => {
    const last = series.values.at(-1) ?? null;
    const current = last !== null && series.x.at(-1) >= 0.9 * episode;
    const value = current ? `${shortNumber(last)}${last > y.range[1] ? "↑" : ""}` : "";
    return { ...series, text: series.name, value, bold: series.followed };
  };
  const legend = lines.toReversed().map((line) => entry({ width: 2, ...line }));
  legend.splice(1, 0, ...causes.toReversed().map(entry));
  for (const one of band) {
    const range = `${shortNumber(one.low[now])} to ${shortNumber(one.high[now])}`;
    legend.push({ ...one, text: `${one.name}: ${range}` });
  }
  return {
    x: { ...x, title: "Episode" },
    y: { ...y, title: view.name + (run.ownUnits ? " (your units)" : "") },
    lines,
    areas: [...band, ...causes],
    legend,
  };
}

export class RegretPanel extends PlotCard {
  constructor() {
    super("regret", PANELS.regret);
  }

  /** `regretPlot` describes the sources. */
  show(sources) {
    const { look, buffers, frames } = sources;
    const view = REGRET_VIEWS[look.regret];
    const { run } = buffers[0];
    if (view !== this.view && this.zoom) this.setZoom(null);
    this.view = view;
    this.curves = regretPlot(view, sources);
    this.ready = true;
    this.subject = `episode ${frames[0].episode}`;
    let { caption } = view;
    if (run.hostile && !look.regret) {
      caption = "Reward lost so far. Each line meets its own worst contexts.";
    }
    if (view.measure === "regret" && buffers[0].sparse) {
      caption += " Late points show the worst of several.";
    }
    this.describe(this.name, caption, !view.measure && buffers.length > 1 ? run.title : "");
    this.draw();
  }

  marks(box, type) {
    const [{ legend }, size] = [this.curves, 0.95 * type];
    if (box.width < 29 * type || box.width < 1.6 * box.height) {
      const { marks, height } = legendRows(legend, box, size);
      const plot = inset(box, { top: Math.max(height, 2.8 * size), right: 0.7 * type });
      return [...marks, ...this.zoomedPlot(plot, type).marks];
    }
    const room = 12 * size;
    const { marks, area } = this.zoomedPlot(inset(box, { right: room + 0.4 * type }), type);
    const column = {
      x: box.x + box.width - room,
      y: area.y,
      width: room,
      height: box.height - type,
    };
    return [...marks, ...legendColumn(legend, column, size)];
  }

  rows() {
    const { lines, areas, y } = this.curves;
    return [...areas, ...lines].flatMap(({ name: series, x, values, low, high }) =>
      x.map((Episode, at) => {
        const cells = values ? { [y.title]: values[at] } : { least: low[at], most: high[at] };
        return { series, Episode, ...cells };
      }),
    );
  }
}
