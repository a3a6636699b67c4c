// The marks of a world. `player/scene.py` describes a scene.

import { contains, fitted } from "./arrange.js";
import { COLOURS } from "./colours.js";

export const PROBE = "#D55E00"; // the uniform action at the end of a roll-in

/** The ratio of a scene's width to its height. */
export function aspectOf({ frame: [left, bottom, right, top] }) {
  return (right - left) / (top - bottom);
}

/** How a scene fills a box: the scale, and the pixel of any point. */
export function fitScene({ frame: [left, bottom, right, top] }, box) {
  const scale = Math.min(box.width / (right - left), box.height / (top - bottom));
  const x = box.x + box.width / 2 - (scale * (left + right)) / 2;
  const y = box.y + box.height / 2 + (scale * (bottom + top)) / 2;
  return { scale, point: ([east, north]) => [x + scale * east, y - scale * north] };
}

function shapeMark({ path, fill, stroke, width, at, scale }, fit, [east, north] = [1, 0]) {
  const [a, b] = [east, north].map((part) => part * scale * fit.scale);
  return {
    path,
    fill,
    stroke,
    width: Math.max(0.8, width * fit.scale),
    matrix: [a, -b, -b, -a, ...fit.point(at)],
  };
}

function signMark({ shape, linear }, fit, vector) {
  const value = (row) =>
    row.reduce((sum, weight, at) => sum + weight * (at ? vector[at - 1] : 1), 0);
  const [east, north, opacity] = linear.map(value);
  return { ...shapeMark(shape, fit, [east, north]), alpha: Math.max(0, Math.min(1, opacity)) };
}

/** The points of a trajectory after a share of it, its `step`, and how far it is `stuck` there. */
export function trajectorySoFar(points, progress) {
  const reached = progress * (points.length - 1);
  const step = Math.min(Math.floor(reached), points.length - 2);
  if (step < 0) return { trail: points, step: 0, stuck: 0 };
  const from = points[step];
  const to = points[step + 1];
  const part = reached - step;
  const here = from.map((value, axis) => value + (to[axis] - value) * part);
  const stays = from[0] === to[0] && from[1] === to[1];
  return {
    trail: [...points.slice(0, step + 1), here],
    step,
    stuck: stays && progress < 1 ? Math.sin(Math.PI * part) : 0,
  };
}

/** The outline of a place. Squares keep `gap` pixels apart. */
function placeShape(scene, fit, place, gap) {
  const [x, y] = fit.point(scene.spots[place]);
  const radius = scene.radius * fit.scale;
  if (scene.cell !== "square") return { circle: [x, y, radius] };
  const [left, top, right, bottom] = [x - radius, y - radius, x + radius, y + radius].map(
    Math.round,
  );
  return { rect: [left, top, right - left - gap, bottom - top - gap] };
}

function placeMarks(scene, fit, heat) {
  const gap = scene.radius * fit.scale > 6 ? 1 : 0;
  const edges = scene.edges.map((ends) => {
    return {
      points: ends.map((place) => fit.point(scene.spots[place])),
      stroke: "#8A8F9877",
      width: 1.5,
    };
  });
  const places = scene.spots.map((_, place) => {
    const shape = placeShape(scene, fit, place, gap);
    const stroke = shape.circle && (scene.graph || heat) ? "#8A8F9888" : undefined;
    if (heat?.[place]) return { ...shape, fill: heat[place], stroke };
    return { ...shape, fill: "paper", stroke, alpha: scene.graph ? 1 : 0.3 };
  });
  return [...edges, ...places];
}

/**
 * `arrows` are [from, to, probability]. Opposite ones keep apart, and a few get their probability
 * as a label.
 */
function arrowMarks(scene, fit, arrows, size) {
  return arrows.flatMap(([from, to, probability]) => {
    const [[x, y], [toX, toY]] = [from, to].map((place) => fit.point(scene.spots[place]));
    const length = Math.hypot(toX - x, toY - y) || 1;
    const east = (toX - x) / length;
    const south = (toY - y) / length;
    const gap =
      scene.cell === "square" ? 0.22 * length : Math.min(0.3 * length, scene.radius * fit.scale);
    const at = (along, aside) => [
      x + along * east + aside * south,
      y + along * south - aside * east,
    ];
    const side = Math.min(7, length / 9);
    const tip = length - gap;
    const barb = Math.min(7, length / 6);
    const look = { stroke: "ink", width: 1 + 1.2 * probability, alpha: 0.35 + 0.55 * probability };
    const marks = [{ points: [at(gap, side), at(tip, side)], ...look }];
    marks.push({
      points: [at(tip - barb, side - 0.6 * barb), at(tip, side), at(tip - barb, side + 0.6 * barb)],
      ...look,
    });
    const [textX, textY] = at(length / 2, side + 0.75 * size * (1 + Math.abs(south)));
    if (length > 3 * size && probability < 0.995) {
      marks.push({
        text: `${Math.round(100 * probability)}%`,
        x: textX,
        y: textY,
        size: 0.85 * size,
        halo: true,
      });
    }
    return marks;
  });
}

function tokenMarks(scene, fit, [x, y], west) {
  if (!scene.token.length) {
    const radius = Math.max(4, 0.45 * scene.radius * fit.scale);
    return [{ circle: [x, y, radius], fill: "#F2C230", stroke: "#22303F", width: 1.5 }];
  }
  const size = Math.max(fit.scale, 30);
  const matrix = [west ? -size : size, 0, 0, -size, x, y];
  return scene.token.map(({ path, fill, stroke, width }) => ({
    path,
    fill,
    stroke,
    width: width * size,
    matrix,
  }));
}

/** The token, and the line of its trajectory so far. With none, the token waits at the start. */
function trajectoryMarks(scene, fit, size, { trajectory, progress = 1, probe }) {
  const spot = (place) => fit.point(scene.spots[place]);
  const places = trajectory?.places ?? [scene.start];
  const { trail, step, stuck } = trajectorySoFar(places.map(spot), progress);
  const probing = probe && trajectory && step === places.length - 2;
  const points = probing ? trail.slice(0, -1) : trail;
  const width = Math.max(1.5, Math.min(3.5, fit.scale / 22));
  const line = [
    { points, stroke: "paper", width: width + 2, alpha: 0.8 },
    { points, stroke: "ink", width },
  ];
  // Where each step has a place, its action is written there.
  const marks = scene.perStep ? [] : line;
  if (probing) {
    marks.push({ points: trail.slice(-2), stroke: PROBE, width: width + 1, dash: [2, 7] });
  }
  if (scene.perStep && trajectory && fit.scale > 14) {
    trajectory.actions.slice(0, step + 1).forEach((action, at) => {
      const text = scene.actions[action].split(" ").pop();
      const [x, y] = spot(places[at]);
      marks.push({ text, x, y, size, bold: true, halo: true });
    });
  }
  const [x, y] = trail.at(-1);
  const west = trail.findLast(([east]) => east !== x)?.[0] > x;
  const lift =
    (scene.prizes.includes(places[step]) ? 0 : 3 * stuck) + (scene.perStep ? 0.6 * fit.scale : 0);
  // On a prize's square the token moors at the side, and leaves the reward in view.
  const moored = scene.cell === "square" && scene.prizes.includes(places[step]);
  const aside = moored ? 0.68 * fit.scale * Math.sign(spot(scene.start)[0] - x) : 0;
  return [...marks, ...tokenMarks(scene, fit, [x + aside, y - lift], west)];
}

function labelMarks(scene, fit, size) {
  const marks = scene.labels.map(({ text, at }) => {
    const [x, y] = fit.point(at);
    return { text, x, y, size };
  });
  const room = fit.scale * (scene.radius > 0.195 || scene.edges.length ? 1 : 0.5);
  for (const [place, spot] of scene.named ? scene.spots.entries() : []) {
    const [x, y] = fit.point(spot);
    const text = fitted(scene.names[place], Math.max(room, 2.2 * size), size);
    marks.push({ text, x, y: y + scene.radius * fit.scale + 0.65 * size, size, halo: true });
  }
  return marks;
}

/**
 * The reward of each prize: on its square, or below its circle. It is "?" if null, and absent if
 * NaN.
 */
function rewardMarks(scene, fit, box, size, rewards) {
  const onSquare = scene.cell === "square" && fit.scale > 2.3 * size;
  return scene.prizes
    .filter((place) => !Number.isNaN(rewards[place]))
    .map((place) => {
      const [x, y] = fit.point(scene.spots[place]);
      const reward = rewards[place];
      const text = reward === null ? "?" : String(+reward.toFixed(2)).replace("-", "−");
      if (onSquare) {
        return {
          text,
          x,
          y,
          size: Math.min(1.3 * size, 0.32 * fit.scale),
          bold: true,
          fill: "#ffffff",
        };
      }
      const half = 0.3 * size * text.length;
      const away = Math.max(scene.radius * fit.scale, 8) + 0.6 * size;
      const below = y + away < box.y + box.height - 0.5 * size;
      const inside = Math.max(box.x + half, Math.min(x, box.x + box.width - half));
      return { text, x: inside, y: below ? y + away : y - away, size, bold: true, halo: true };
    });
}

/**
 * The marks of a scene in a box. `state` may have:
 *
 * - `heat`, the colour of each place, and `bare`, to leave out all that follows;
 * - `vector`, the context, and `rewards` by place;
 * - `token`, to draw it, with its `trajectory`, its `progress` from 0 to 1, and whether it ends in a `probe`;
 * - `arrows` between places, and a `chosen` place.
 */
export function sceneMarks(scene, box, type, state) {
  const fit = fitScene(scene, box);
  const size = Math.min(
    0.9 * type,
    Math.max(10, (fit.scale * (scene.frame[2] - scene.frame[0])) / 16),
  );
  // A heatmap of squares covers the ground, which would only tint the lines between them.
  const scenery = state.heat && scene.cell === "square" ? [] : scene.scenery;
  const marks = [
    ...scenery.map((shape) => shapeMark(shape, fit)),
    ...placeMarks(scene, fit, state.heat),
    ...scene.landmarks.map((shape) => shapeMark(shape, fit)),
  ];
  if (state.bare) return marks;
  marks.push(...scene.signs.map((sign) => signMark(sign, fit, state.vector)));
  marks.push(...arrowMarks(scene, fit, state.arrows ?? [], size), ...labelMarks(scene, fit, size));
  if (Number.isInteger(state.chosen)) {
    marks.push({ ...placeShape(scene, fit, state.chosen, 1), stroke: COLOURS.bonus, width: 3 });
  }
  if (state.token) marks.push(...trajectoryMarks(scene, fit, size, state));
  if (state.rewards) marks.push(...rewardMarks(scene, fit, box, size, state.rewards));
  return marks;
}

/** The place under a pixel, or null. */
export function placeAt(scene, box, x, y) {
  if (!contains(box, x, y)) return null;
  const fit = fitScene(scene, box);
  const distances = scene.spots
    .map(fit.point)
    .map(([east, north]) => Math.hypot(east - x, north - y));
  const least = Math.min(...distances);
  return least <= Math.max(14, 1.42 * scene.radius * fit.scale) ? distances.indexOf(least) : null;
}
