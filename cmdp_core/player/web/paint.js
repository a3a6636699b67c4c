// Moving the marks of a chart whose axes stay as they are.
//
// Plotly.react lays out axes and colour bars anew, which takes about 16 ms a chart. During playback
// only the marks change, so they are written straight into Plotly's SVG, in about 1 ms. Whenever
// that SVG is not as expected, `repaint` says no and Plotly draws.

import { element } from "./dom.js";

function channels(colour) {
  if (!colour.startsWith("#")) return colour.match(/[\d.]+/g).map(Number);
  return [...[1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)), 1];
}

/** A function from a value to its colour on a heatmap's scale. */
function colourScale({ colorscale, zmin, zmax }) {
  const stops = colorscale.map(([place, colour]) => [place, channels(colour)]);
  return (value) => {
    const share = Math.max(0, Math.min(1, (value - zmin) / (zmax - zmin)));
    const at = Math.max(1, stops.findIndex(([place]) => place >= share));
    const [[from, low], [to, high]] = [stops[at - 1], stops[at]];
    return `rgba(${low.map((channel, i) => channel + ((high[i] - channel) * (share - from)) / (to - from))})`;
  };
}

function paintHeatmap(plot, trace) {
  const image = plot.querySelector(".hm image");
  const edges = plot.calcdata?.[0]?.[0];
  if (!image || edges?.x?.length !== trace.z[0].length + 1) return false;
  const [left, top, width, height] = ["x", "y", "width", "height"].map((name) => Number(image.getAttribute(name)));
  const { xaxis, yaxis } = plot._fullLayout;
  const xs = edges.x.map((x) => Math.round(xaxis.c2p(x) - left));
  const ys = edges.y.map((y) => Math.round(yaxis.c2p(y) - top));
  const canvas = element("canvas", { width, height });
  const [pen, colour] = [canvas.getContext("2d"), colourScale(trace)];
  trace.z.forEach((row, i) =>
    row.forEach((value, j) => {
      if (value === null) return;
      pen.fillStyle = colour(value);
      pen.fillRect(xs[j], ys[i + 1], xs[j + 1] - xs[j] - trace.xgap, ys[i] - ys[i + 1] - trace.ygap);
    }),
  );
  image.setAttributeNS("http://www.w3.org/1999/xlink", "href", canvas.toDataURL());
  return true;
}

function paintLine(plot, trace, at) {
  if (!trace.x.length) return !plot.data[at].x.length;
  const paths = plot.querySelectorAll(`.trace${plot._fullData[at].uid} .js-${trace.fill ? "fill" : "line"}`);
  const { xaxis, yaxis } = plot._fullLayout;
  let [path, pen] = ["", "M"];
  trace.x.forEach((x, i) => {
    const y = trace.y[i] > 0 || yaxis.type !== "log" ? yaxis.c2p(trace.y[i]) : NaN;
    if (Number.isFinite(y)) path += `${pen}${xaxis.c2p(x).toFixed(1)},${Math.max(y, -1e6).toFixed(1)}`;
    pen = Number.isFinite(y) ? "L" : "M";
  });
  paths.forEach((node, i) => node.setAttribute("d", i ? "" : path));
  return paths.length > 0 || !path;
}

/** Whether the marks now show `data`, whose traces differ from the drawn ones only in values. */
export function repaint(plot, data) {
  if (!plot._fullLayout?.xaxis?.c2p || plot._fullData?.length !== data.length) return false;
  const painted = data.every((trace, at) =>
    trace.z ? paintHeatmap(plot, trace) : trace.mode === "lines" && paintLine(plot, trace, at),
  );
  if (painted) plot.data = data;
  return painted;
}
