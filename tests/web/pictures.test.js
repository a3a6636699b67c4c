// The geometry of the pictures, and the rules of steering by hand.
import assert from "node:assert/strict";
import test from "node:test";

import { filmedEpisodes } from "../../cmdp_core/player/web/film.js";
import { ticksOf } from "../../cmdp_core/player/web/slide.js";
import { arrangeMaps, cellAt, paintingOf, pointOf } from "../../cmdp_core/player/web/map.js";
import { svgOf } from "../../cmdp_core/player/web/marks.js";
import { placeAt, walkSoFar } from "../../cmdp_core/player/web/scene.js";
import { whyMarks } from "../../cmdp_core/player/web/why.js";

const cells = [
  [0, 0],
  [0.5, 0],
  [0, 0.5],
  [0.5, 0.5],
].map((corner) => [...corner, 0.5, 0.5]);
const map = {
  form: "plane",
  aspect: 1,
  axes: ["x", "y"],
  cells,
  ids: [0, 1, 2, 3],
  placing: [
    [0, -2, 0.25],
    [1, -2, 0.25],
  ],
};

test("both maps stay inside a box of any shape, and apart", () => {
  for (const [width, height] of [
    [320, 500],
    [450, 230],
    [200, 420],
    [900, 500],
  ]) {
    const { main, truth } = arrangeMaps(map, { x: 0, y: 0, width, height }, 13);
    for (const area of [main, truth]) {
      assert.ok(
        area.x >= 0 &&
          area.y >= 0 &&
          area.x + area.width <= width &&
          area.y + area.height <= height + 1,
      );
    }
    assert.ok(truth.x >= main.x + main.width || truth.y >= main.y + main.height);
  }
});

test("north is up on the map, and a click finds its context", () => {
  const box = { x: 0, y: 0, width: 320, height: 500 };
  const { main } = arrangeMaps(map, box, 13);
  assert.equal(cellAt(map, box, 13, main.x + 5, main.y + 5), 2);
  assert.equal(cellAt(map, box, 13, 0, 0), null);
  assert.deepEqual(pointOf(map, { context: 1 }), [0.75, 0.25]);
  assert.deepEqual(pointOf(map, { context: null, vector: [1, -1] }), [0.75, 0.25]);
  assert.equal(paintingOf([true, false, false, false, true, true, true, true]), "8f");
});

test("the token is where the walk has got to", () => {
  const points = [
    [0, 0],
    [10, 0],
    [10, 0],
  ];
  assert.deepEqual(walkSoFar(points, 0.25), {
    trail: [
      [0, 0],
      [5, 0],
    ],
    step: 0,
    stuck: 0,
  });
  assert.equal(walkSoFar(points, 0.75).stuck, 1);
  const scene = {
    frame: [0, 0, 2, 2],
    spots: [
      [0.5, 0.5],
      [1.5, 1.5],
    ],
    radius: 0.2,
  };
  assert.deepEqual(
    [
      [150, 50],
      [100, 100],
    ].map((at) => placeAt(scene, { x: 0, y: 0, width: 200, height: 200 }, ...at)),
    [1, null],
  );
});

test("the bars of Why are as long as their values, end to end", () => {
  const bars = [
    { action: "a", value: 3, bonus: 1, chance: 1 },
    { action: "b", value: 1, bonus: 1, chance: 0 },
  ];
  const [value, bonus, other] = whyMarks(bars, true, { x: 0, y: 0, width: 300, height: 80 }, 13)
    .filter((mark) => mark.rect)
    .map((mark) => mark.rect);
  assert.equal(bonus[0], value[0] + value[2]);
  assert.ok(Math.abs(value[2] - 3 * bonus[2]) < 1e-9 && Math.abs(other[2] - bonus[2]) < 1e-9);
});

test("text in a saved picture stays text", () => {
  const svg = svgOf([{ text: "<b>&", x: 1, y: 2, size: 9 }], 10, 10, {
    dark: false,
    family: "Arial",
  });
  assert.ok(svg.includes(">&lt;b>&amp;</text>"));
});

test("a film takes the playback's episodes, or any where those are too few", () => {
  const held = [1, 2, 3, 5, 8, 13, 21, 34];
  assert.deepEqual(filmedEpisodes(held, 1, 34, 3, true), [1, 8, 34]);
  assert.deepEqual(filmedEpisodes(held, 22, 25, 20, true), [22, 23, 24, 25]);
  assert.deepEqual(filmedEpisodes(held, 4, 25, 20, false), [5, 8, 13, 21]);
  assert.deepEqual(ticksOf({ range: [-8, 400] }), [0, 100, 200, 300, 400]);
});
