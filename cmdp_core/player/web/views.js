// Filling a view's figure from a frame. `panels.py` describes the two kinds of view.

const NEARBY = 3; // a curve at most this many times higher than the learner's stays in view

function shortNumber(value) {
  if (value !== 0 && Math.abs(value) < 1e-3) return value.toExponential(1);
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en", digits);
}

/** The next round number. Axes grow in such jumps, so that they stand still in between. */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 1.5, 2, 3, 4, 6, 8].find((digits) => digits * unit >= value) ?? 10);
}

/** The figure of a curves view, and the entries of its legend. */
function curvesFigure(view, frame, buffer, previous) {
  const { episode } = frame;
  const data = view.figure.data.map((trace, at) => {
    const name = view.series[at];
    const points = name.startsWith("previous.")
      ? previous?.curve(name.replace("previous", "learner"), episode)
      : buffer.curve(name, episode, frame.tip[name]);
    const mode = points?.x.length === 1 ? "markers" : "lines";
    return { ...trace, ...points, mode, showlegend: Boolean(points?.x.length) };
  });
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
    top = roundUp(Math.max(1.15 * own, 1.02 * Math.max(...nearby)) || 1);
    layout.yaxis = { ...layout.yaxis, range: [-0.02 * top, top] };
    const end = Math.min(roundUp(Math.max(10, episode)), buffer.run.episodes);
    layout.xaxis = { ...layout.xaxis, range: [0, end * 1.01] };
  }
  const legend = data
    .filter((trace) => (view.follow ? trace.x.length : trace.y.some((value) => value > 0)))
    .reverse()
    .map(({ name, line, x, y }) => {
      const shown = view.follow && x.at(-1) >= 0.98 * episode;
      const value = shown ? `: ${shortNumber(y.at(-1))}${y.at(-1) > top ? " ↑" : ""}` : "";
      return { text: unescaped(name) + value, color: line.color, dotted: line.dash === "dot" };
    });
  return { figure: { data, layout }, legend };
}

/** The figure of a field view, for slice 0 (all actions) or one action's. */
function fieldFigure(view, frame, slice) {
  const sources = view.source.map((name) => frame[name]);
  const [slices, rows, columns] = sources[0].shape;
  const size = rows * (columns ?? 1);
  const start = Math.min(slice, slices - 1) * size;
  const parts = sources.map((source) => unpack(source).subarray(start, start + size));
  const flat = Array.from(parts[0], (_, at) => rounded(parts.reduce((sum, part) => sum + part[at], 0)));
  const trace = { ...view.figure.data[0] };
  if (view.attribute === "marker.color") {
    trace.marker = { ...trace.marker, color: flat };
  } else {
    trace.z = Array.from({ length: rows }, (_, row) => flat.slice(row * columns, (row + 1) * columns));
    if (view.log) {
      trace.customdata = trace.z;
      trace.z = trace.z.map((row) => row.map((value) => value === null ? null : Math.max(trace.zmin, Math.log10(value))));
    }
  }
  return { data: [trace], layout: view.figure.layout };
}

/** One panel of the player: a card, and the view that it shows. */
class Panel {
  constructor(id) {
    this.card = new ChartCard(id);
    this.card.showLegend = false; // the HTML legend is cheaper to redraw, and shows values
  }

  show(view, frame, { buffer, previous, slice, hidden }) {
    const { card } = this;
    // The next run's view is often the same picture.
    const alike = view === this.view || JSON.stringify(view) === JSON.stringify(this.view);
    const draw = (figure) => (alike ? card.advance(figure) : card.draw(figure));
    if (view.name !== this.view?.name) card.resetZoom(false);
    card.root.classList.toggle("cl-hidden", hidden);
    card.setText(view.title, hidden ? "Where would the best policy go?" : view.caption, hidden ? "" : frame[view.note]);
    if (view.series) {
      const { figure, legend } = curvesFigure(view, frame, buffer, previous);
      card.legend.replaceChildren(
        ...legend.map(({ text, color, dotted }) => {
          const swatch = element("i");
          swatch.style.borderTop = `3px ${dotted ? "dotted" : "solid"} ${color}`;
          return element("span", {}, swatch, text);
        }),
      );
      draw(figure);
    } else {
      const content = view.source.map((name) => frame[name].data).join() + slice;
      if (!alike || content !== this.content) draw(fieldFigure(view, frame, slice));
      this.content = content;
    }
    this.view = view;
  }
}
