// A picture is a list of marks, in pixels. The same list is painted on a canvas, or written as SVG.
//
//   { rect: [x, y, width, height] }, { circle: [x, y, radius] }, { points: [[x, y], …] }
//   or { path, matrix }, each with any of fill, stroke, width, dash and alpha;
//   { text, x, y, size } with any of fill, anchor, bold, halo, turned and alpha;
//   { clip: [x, y, width, height], marks }, which shows its marks only within that rectangle.
//
// `cssColour` says what a colour may be.

import { cssColour } from "./colours.js";
import { escaped } from "./words.js";

const ALIGN = { start: "left", middle: "center", end: "right" };
const parsedPaths = new Map();

/** The points of a straight line. */
export function segment(x, y, toX, toY) {
  return [
    [x, y],
    [toX, toY],
  ];
}

function outline({ rect, circle, points, path, matrix }) {
  const shape = new Path2D();
  if (rect) shape.rect(...rect);
  else if (circle) shape.arc(...circle, 0, 2 * Math.PI);
  else if (points) points.forEach((point) => shape.lineTo(...point));
  else {
    if (!parsedPaths.has(path)) parsedPaths.set(path, new Path2D(path));
    shape.addPath(parsedPaths.get(path), new DOMMatrix(matrix));
  }
  return shape;
}

function paintText(pen, { text, x, y, fill = "ink", anchor = "middle", halo, turned }, theme) {
  if (turned) {
    pen.save();
    pen.translate(x, y);
    pen.rotate(-Math.PI / 2);
  }
  const at = turned ? [0, 0] : [x, y];
  pen.textAlign = ALIGN[anchor];
  if (halo) {
    pen.strokeStyle = cssColour("paper", theme);
    pen.lineWidth = 3;
    pen.setLineDash([]);
    pen.strokeText(text, ...at);
  }
  pen.fillStyle = cssColour(fill, theme);
  pen.fillText(text, ...at);
  if (turned) pen.restore();
}

function paintShape(pen, mark, theme) {
  if (mark.fill) {
    pen.fillStyle = cssColour(mark.fill, theme);
    if (mark.rect) pen.fillRect(...mark.rect);
    else pen.fill(outline(mark));
  }
  if (mark.stroke) {
    pen.strokeStyle = cssColour(mark.stroke, theme);
    pen.lineWidth = mark.width ?? 1;
    pen.setLineDash(mark.dash ?? []);
    pen.stroke(outline(mark));
  }
}

export function paintMarks(pen, marks, theme) {
  pen.lineCap = pen.lineJoin = "round";
  pen.textBaseline = "middle";
  pen.textRendering = "geometricPrecision"; // or small type is spaced unevenly
  let font; // which is slow to set
  for (const mark of marks) {
    pen.globalAlpha = mark.alpha ?? 1;
    if (mark.clip) {
      pen.save();
      pen.clip(outline({ rect: mark.clip }));
      paintMarks(pen, mark.marks, theme);
      pen.restore();
    } else if (mark.text !== undefined) {
      const wanted = `${mark.bold ? 600 : 400} ${mark.size}px ${theme.family}`;
      if (wanted !== font) pen.font = font = wanted;
      paintText(pen, mark, theme);
    } else paintShape(pen, mark, theme);
  }
}

/** Drawing programs do not all read an opacity inside a colour. */
function svgPaint(name, colour, theme) {
  const value = cssColour(colour || "none", theme);
  if (!/^#\w{8}$/.test(value)) return { [name]: value };
  return { [name]: value.slice(0, 7), [`${name}-opacity`]: parseInt(value.slice(7), 16) / 255 };
}

function svgTag(name, attributes, content = "") {
  const value = (given) =>
    typeof given === "number" ? +given.toFixed(3) : escaped(given).replaceAll('"', "&quot;");
  const listed = Object.entries(attributes).filter(([, given]) => given !== undefined);
  const written = listed.map(([key, given]) => `${key}="${value(given)}"`).join(" ");
  return `<${name} ${written}>${content}</${name}>`;
}

function svgMark(mark, theme) {
  const { rect, circle, points, path, matrix, text, alpha: opacity } = mark;
  if (mark.clip) {
    const [x, y, width, height] = mark.clip;
    const inside = mark.marks.map((one) => svgMark(one, theme)).join("\n");
    return svgTag("svg", { x, y, width, height, viewBox: mark.clip.join(" ") }, inside);
  }
  if (text !== undefined) {
    const transform = `translate(${mark.x} ${mark.y})${mark.turned ? " rotate(-90)" : ""}`;
    const type = {
      "font-size": mark.size,
      "font-weight": mark.bold ? 600 : 400,
      "text-anchor": mark.anchor ?? "middle",
    };
    return svgTag(
      "text",
      { transform, dy: "0.35em", ...type, ...svgPaint("fill", mark.fill ?? "ink", theme), opacity },
      escaped(text),
    );
  }
  const scale = matrix ? Math.hypot(matrix[0], matrix[1]) || 1 : 1;
  const look = {
    ...svgPaint("fill", mark.fill, theme),
    ...svgPaint("stroke", mark.stroke, theme),
    opacity,
  };
  Object.assign(look, {
    "stroke-width": (mark.width ?? 1) / scale,
    "stroke-dasharray": mark.dash?.join(" "),
  });
  if (rect) {
    return svgTag("rect", { x: rect[0], y: rect[1], width: rect[2], height: rect[3], ...look });
  }
  if (circle) return svgTag("circle", { cx: circle[0], cy: circle[1], r: circle[2], ...look });
  if (points) return svgTag("polyline", { points: points.join(" "), ...look });
  return svgTag("path", { d: path, transform: `matrix(${matrix.join(" ")})`, ...look });
}

export function svgOf(marks, width, height, theme) {
  const frame = {
    xmlns: "http://www.w3.org/2000/svg",
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
  };
  const look = {
    "font-family": theme.family,
    "stroke-linecap": "round",
    "stroke-linejoin": "round",
  };
  return svgTag("svg", { ...frame, ...look }, marks.map((mark) => svgMark(mark, theme)).join("\n"));
}
