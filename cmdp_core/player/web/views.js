// Filling a view's figure from a frame. `panels.py` describes the two kinds of view.

import { countBelow, rounded, unpack } from "./buffer.js";
import { escaped, shortNumber, unescaped } from "./words.js";

const NEARBY = 3; // a curve at most this many times higher than the learner's stays in view
const NOTABLE = 0.2; // of the regret, from which that with unlimited data is drawn

/** The next round number. Axes grow in such jumps, so that they stand still in between. */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 1.5, 2, 3, 4, 6, 8].find((digits) => digits * unit >= value) ?? 10);
}

export const RIVAL = "#D55E00";

/** The area between two curves. Its CSV has `rows`, and not its outline. */
function between(trace, x, low, high, columns, rows) {
  const outline = { x: [...x, ...x.toReversed()], y: [...high, ...low.toReversed()] };
  return { ...trace, ...outline, showlegend: x.length > 0, meta: { table: { columns, rows } } };
}

/** What lies behind the total regret: other seeds, its two causes, and the best that its class can do. */
function backdrop(view, frame, buffer, luck) {
  const { episode, tip } = frame;
  const [areas, keys] = [[], []];
  const columns = (...more) => ["xaxis", "yaxis"].map((axis) => unescaped(view.figure.layout[axis].title.text)).concat(more);
  if (luck?.x.length && view.follow === "learner.cumulative") {
    const { x, low, high, name } = luck;
    const fillcolor = "rgba(138,143,152,0.28)";
    const band = { type: "scatter", mode: "lines", name, fill: "toself", fillcolor, line: { width: 0 }, hoverinfo: "skip" };
    areas.push(between(band, x, low, high, [columns()[0], "least", "most"], x.map((at, i) => [at, low[i], high[i]])));
    keys.push({ text: `${name}: ${shortNumber(low.at(-1))} to ${shortNumber(high.at(-1))} in all`, border: `0.7em solid ${fillcolor}` });
  }
  if (!view.causes) return { areas, keys };
  const [{ x, y: total }, { y: part }] = ["learner.cumulative", "learner.unlearned"].map((name) => buffer.curve(name, episode, tip?.[name]));
  [[part.map(() => 0), part], [part, total]].forEach(([low, high], at) => {
    const [cause, sizes] = [view.causes[at], high.map((top, i) => rounded(Math.max(0, top - low[i])))];
    areas.push(between(cause, x, low, high, columns(), x.map((one, i) => [one, sizes[i]])));
    keys.splice(at, 0, { text: `${cause.name} ${shortNumber(sizes.at(-1) ?? 0)}`, border: `0.7em solid ${cause.fillcolor}` });
  });
  return { areas, keys };
}

/** The figure of a curves view, and the entries of its legend. A `rival` has a buffer and a frame. */
export function curvesFigure(view, frame, { buffer, previous, rival, luck }) {
  const { episode } = frame;
  const filled = (trace, source, name, tip) => {
    const real = source?.curve(name, episode, tip?.[name]) ?? { x: [], y: [] };
    const drawn = name.endsWith(".regret") && source ? source.curve(name.replace(".regret", ".worst"), episode, tip?.[name]) : real;
    const mode = real.x.length === 1 ? "markers" : "lines";
    return { ...trace, ...drawn, mode, showlegend: real.x.length > 0, meta: { ...trace.meta, values: real.y } };
  };
  const data = view.figure.data.map((trace, at) => {
    const name = view.series[at];
    if (name.startsWith("previous.")) return filled(trace, previous, name.replace("previous", "learner"));
    const aside = rival && view.follow?.startsWith("learner") && name !== view.follow;
    return filled(trace, aside ? null : buffer, name, frame.tip);
  });
  if (rival && view.follow?.startsWith("learner")) {
    const line = { ...data.at(-1).line, color: RIVAL };
    data[0] = filled({ ...data[0], name: escaped(rival.buffer.run.title), line }, rival.buffer, view.follow, rival.frame.tip);
  }
  const floor = buffer.verdict?.unlimited;
  const { areas, keys } = backdrop(view, frame, buffer, luck);
  const others = areas.length && luck?.x.length ? luck.high[Math.min(countBelow(luck.x, episode), luck.x.length - 1)] : 0;
  const layout = { ...view.figure.layout };
  let top = Infinity;
  if (layout.yaxis.type === "log") {
    const values = data.flatMap((trace) => trace.y).filter((value) => value > 0);
    const high = values.length ? Math.floor(Math.log10(Math.max(...values))) + 1 : 1;
    const low = Math.max(high - 8, Math.floor(Math.log10(Math.min(...values, 10 ** (high - 1)))));
    const dtick = Math.ceil((high - low) / 4);
    layout.yaxis = { ...layout.yaxis, range: [low - 0.1, high + 0.1], dtick };
    const range = [-0.03, Math.log10(Math.max(10, buffer.run.episodes)) + 0.03];
    layout.xaxis = { ...layout.xaxis, range, dtick: 1, exponentformat: "none" };
  } else {
    const peaks = data.map((trace) => Math.max(0, ...trace.y));
    const own = peaks[view.series.indexOf(view.follow)];
    const nearby = peaks.filter((peak) => peak <= NEARBY * own || !own);
    top = roundUp(Math.max(1.15 * own, 1.02 * Math.max(...nearby, Math.min(others, NEARBY * own))) || 1);
    layout.yaxis = { ...layout.yaxis, range: [-0.02 * top, top] };
    const end = Math.min(roundUp(Math.max(10, episode)), buffer.run.episodes);
    layout.xaxis = { ...layout.xaxis, range: [0, end * 1.01] };
  }
  if (view.unlimited && floor * buffer.run.episodes > NOTABLE * buffer.curves["learner.cumulative"].at(-1)) {
    const y = [0, floor * episode];
    data.unshift({ ...view.unlimited, x: [0, episode], y, meta: { values: y } });
  }
  const legend = data
    .filter((trace) => (view.follow ? trace.x.length : trace.meta.key && trace.y.some((value) => value > 0)))
    .reverse()
    .map(({ name, line, x, y, meta }) => {
      const last = meta.values.at(-1);
      const shown = view.follow && x.at(-1) >= 0.9 * episode && last !== null;
      const value = shown ? ` ${shortNumber(last)}${y.at(-1) > top ? "↑" : ""}` : "";
      const style = { dot: "dotted", dash: "dashed" }[line.dash] ?? "solid";
      return { text: (meta.key ?? unescaped(name)) + value, border: `3px ${style} ${line.color}` };
    });
  legend.splice(1, 0, ...keys);
  return { figure: { data: [...areas, ...data], layout }, legend };
}

/** The figure of a field view, for slice 0 (all actions) or one action's. */
export function fieldFigure(view, frame, slice) {
  const sources = view.source.map((name) => frame[name]);
  const [slices, rows, columns] = sources[0].shape;
  const size = rows * columns;
  const start = Math.min(slice, slices - 1) * size;
  const parts = sources.map((source) => unpack(source).subarray(start, start + size));
  const flat = Array.from(parts[0], (_, at) => rounded(parts.reduce((sum, part) => sum + part[at], 0)));
  const trace = { ...view.figure.data[0] };
  trace.z = Array.from({ length: rows }, (_, row) => flat.slice(row * columns, (row + 1) * columns));
  if (trace.meta?.names) trace.text = trace.z.map((row) => row.map((at) => (at === null ? null : trace.meta.names[at + 1])));
  if (view.log) {
    trace.customdata = trace.z;
    trace.z = trace.z.map((row) => row.map((value) => (value === null ? null : Math.max(trace.zmin, Math.log10(value)))));
  }
  return { data: [trace], layout: view.figure.layout };
}

