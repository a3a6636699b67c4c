// The marks of a world. `player/scene.py` describes a scene.

import { shortened } from "./words.js";

/** How a scene fills a box: the scale, and the pixel of any point. */
export function fitScene({ frame: [left, bottom, right, top] }, box) {
  const scale = Math.min(box.width / (right - left), box.height / (top - bottom));
  const x = box.x + box.width / 2 - (scale * (left + right)) / 2;
  const y = box.y + box.height / 2 + (scale * (bottom + top)) / 2;
  return { scale, point: ([east, north]) => [x + scale * east, y - scale * north] };
}

function shapeMark({ path, fill, stroke, width, at, scale }, fit, [east, north] = [1, 0]) {
  const [a, b] = [east, north].map((part) => part * scale * fit.scale);
  return { path, fill, stroke, width: Math.max(0.8, width * fit.scale), matrix: [a, -b, -b, -a, ...fit.point(at)] };
}

function signMark({ shape, linear }, fit, vector) {
  const value = (row) => row.reduce((sum, weight, at) => sum + weight * (at ? vector[at - 1] : 1), 0);
  const [east, north, opacity] = linear.map(value);
  return { ...shapeMark(shape, fit, [east, north]), alpha: Math.max(0, Math.min(1, opacity)) };
}

/** Where the token is after a share of a walk, and the points of its trail so far. */
export function walkSoFar(points, share) {
  const reached = share * (points.length - 1);
  const step = Math.min(Math.floor(reached), points.length - 2);
  if (step < 0) return { trail: points, step: 0, stuck: 0 };
  const [from, to, part] = [points[step], points[step + 1], reached - step];
  const here = from.map((value, axis) => value + (to[axis] - value) * part);
  const stays = from[0] === to[0] && from[1] === to[1];
  return { trail: [...points.slice(0, step + 1), here], step, stuck: stays && share < 1 ? Math.sin(Math.PI * part) : 0 };
}

function placeMarks(scene, fit, { shades, colour, chosen }) {
  const radius = scene.radius * fit.scale;
  const shape = ([x, y], inset) =>
    scene.cell === "square"
      ? { rect: [x - radius + inset, y - radius + inset, 2 * (radius - inset), 2 * (radius - inset)] }
      : { circle: [x, y, radius] };
  const points = scene.spots.map(fit.point);
  const edges = scene.edges.map(([a, b]) => ({ points: [points[a], points[b]], stroke: "#8A8F9877", width: 1.5 }));
  const places = points.flatMap((point, at) => {
    const place = shape(point, radius > 8 ? 1.5 : 0.3);
    const ground = scene.graph ? { fill: "paper", stroke: "#8A8F98" } : { fill: "paper", alpha: 0.3 };
    return [{ ...place, ...ground }, ...(shades[at] > 0.01 ? [{ ...place, fill: colour, alpha: 0.72 * shades[at] }] : [])];
  });
  const ring = chosen === null || chosen === undefined ? [] : [{ ...shape(points[chosen], 1), stroke: "ink", width: 2 }];
  return [...edges, ...places, ...ring];
}

/** `arrows` are [from, to, chance]. Opposite ones keep apart, and a few get their chance as a label. */
function arrowMarks(scene, fit, arrows, size) {
  return arrows.flatMap(([from, to, chance]) => {
    const [[x, y], [toX, toY]] = [from, to].map((place) => fit.point(scene.spots[place]));
    const length = Math.hypot(toX - x, toY - y) || 1;
    const [east, south] = [(toX - x) / length, (toY - y) / length];
    const gap = scene.cell === "square" ? 0.22 * length : Math.min(0.3 * length, scene.radius * fit.scale);
    const at = (along, aside) => [x + along * east + aside * south, y + along * south - aside * east];
    const [side, tip, barb] = [Math.min(7, length / 9), length - gap, Math.min(7, length / 6)];
    const look = { stroke: "ink", width: 1 + 1.2 * chance, alpha: 0.35 + 0.55 * chance };
    const marks = [{ points: [at(gap, side), at(tip, side)], ...look }];
    marks.push({ points: [at(tip - barb, side - 0.6 * barb), at(tip, side), at(tip - barb, side + 0.6 * barb)], ...look });
    const [textX, textY] = at(length / 2, side + 0.75 * size * (1 + Math.abs(south)));
    if (length > 3 * size && chance < 0.995) marks.push({ text: `${Math.round(100 * chance)}%`, x: textX, y: textY, size: 0.85 * size, halo: true });
    return marks;
  });
}

function tokenMarks(scene, fit, [x, y], west, colour) {
  if (!scene.token.length) {
    return [{ circle: [x, y, Math.max(5, 0.6 * scene.radius * fit.scale)], fill: "#F2C230", stroke: colour, width: 2 }];
  }
  const size = Math.max(fit.scale, 34);
  const matrix = [west ? -size : size, 0, 0, -size, x, y];
  return scene.token.map(({ path, fill, stroke, width }) => ({ path, fill, stroke, width: width * size, matrix }));
}

/**
 * `state` has the context's `vector`; `shades` from 0 to 1 and `beliefs` by place; the `walk` with
 * its `share` done and whether it ends in a `probe`; earlier `trails`; and any `arrows`.
 */
export function sceneMarks(scene, box, type, state) {
  const fit = fitScene(scene, box);
  const spot = (place) => fit.point(scene.spots[place]);
  const thick = Math.max(2, Math.min(4, fit.scale / 16));
  const small = Math.min(type, Math.max(9, fit.scale * (scene.frame[2] - scene.frame[0]) / 27));
  const marks = [
    ...scene.scenery.map((shape) => shapeMark(shape, fit)),
    ...placeMarks(scene, fit, state),
    ...scene.landmarks.map((shape) => shapeMark(shape, fit)),
    ...scene.signs.map((sign) => signMark(sign, fit, state.vector)),
    ...arrowMarks(scene, fit, state.arrows ?? [], small),
  ];
  for (const { places, colour, alpha, shift } of state.trails) {
    const nudged = (place) => spot(place).map((value, axis) => value + shift[axis] * scene.radius * fit.scale);
    marks.push({ points: places.map(nudged), stroke: colour, width: thick * 0.6, alpha });
  }

  const { walk, share, probe } = state;
  const { trail, step, stuck } = walkSoFar((walk?.places ?? [scene.start]).map(spot), share);
  const probing = probe && step === walk.places.length - 2;
  const followed = probing ? trail.slice(0, -1) : trail;
  marks.push({ points: followed, stroke: "paper", width: thick + 2.5, alpha: 0.8 }, { points: followed, stroke: "ink", width: thick });
  if (probing) marks.push({ points: trail.slice(-2), stroke: "#D55E00", width: thick + 1, dash: [2, 7] });

  const label = (text, [x, y], more) => marks.push({ text, x, y, size: small, ...more });
  for (const { text, at } of scene.labels) label(text, fit.point(at));
  scene.spots.forEach((_, place) => {
    const [x, y] = spot(place);
    const most = Math.floor((fit.scale * (scene.radius > 0.195 || scene.edges.length ? 1 : 0.5)) / (0.52 * small));
    if (scene.named) label(shortened(scene.names[place], Math.max(4, most)), [x, y + scene.radius * fit.scale + 0.65 * small], { halo: true });
  });
  if (scene.perStep && walk && fit.scale > 14) {
    walk.actions.slice(0, step + 1).forEach((action, at) => label(scene.actions[action].split(" ").pop(), spot(walk.places[at]), { bold: true, halo: true }));
  }

  const [x, y] = trail.at(-1);
  const west = trail.findLast(([east]) => east !== x)?.[0] > x;
  const resting = scene.prizes.includes(walk?.places[step]);
  marks.push(...tokenMarks(scene, fit, [x, y - (resting ? 0 : 3 * stuck) - (scene.perStep ? 0.6 * fit.scale : 0)], west, state.colour));
  for (const place of scene.prizes) {
    const [east, north] = spot(place);
    const belief = state.beliefs[place];
    const text = belief >= 0.02 ? `${state.certain ? "pays" : "guess"} ${+belief.toFixed(2)}` : "pays ?";
    const below = Math.min(north + Math.max(0.36 * fit.scale, 14), box.y + box.height - 0.6 * type);
    const inside = Math.max(box.x + 2.5 * small, Math.min(east, box.x + box.width - 2.5 * small));
    if (!Number.isNaN(belief)) label(text, [inside, below], { bold: true, halo: true });
  }
  return marks;
}

/** The place under a pixel, or null. */
export function placeAt(scene, box, x, y) {
  const fit = fitScene(scene, box);
  const distances = scene.spots.map(fit.point).map(([east, north]) => Math.hypot(east - x, north - y));
  const least = Math.min(...distances);
  return least <= Math.max(14, 1.42 * scene.radius * fit.scale) ? distances.indexOf(least) : null;
}
