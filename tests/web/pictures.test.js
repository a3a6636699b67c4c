// The geometry of the pictures, and the rules of steering by hand.
import assert from "node:assert/strict";
import test from "node:test";

import { filmedEpisodes } from "../../cmdp_core/player/web/film.js";
import { ticksOf } from "../../cmdp_core/player/web/ticks.js";
import { cellAt, mapMarks, paintingOf, pointOf } from "../../cmdp_core/player/web/map.js";
import { svgOf } from "../../cmdp_core/player/web/marks.js";
import { placeAt, sceneMarks, trajectorySoFar } from "../../cmdp_core/player/web/scene.js";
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
  ends: Array(2).fill(["-1", "1"]),
  cells,
  ids: [0, 1, 2, 3],
  placing: [
    [0, -2, 0.25],
    [1, -2, 0.25],
  ],
};

test("maps stay inside a box of any shape, and apart", () => {
  for (const [width, height, count] of [
    [320, 500, 2],
    [450, 230, 2],
    [200, 420, 3],
    [900, 500, 3],
  ]) {
    const pictures = Array(count).fill({ title: "UC³RL" });
    const { boxes } = mapMarks(
      map,
      pictures,
      { legend: [{ text: "north" }] },
      { x: 0, y: 0, width, height },
      13,
    );
    boxes.forEach((box, at) => {
      assert.ok(
        box.x >= 0 &&
          box.y >= 0 &&
          box.x + box.width <= width + 1 &&
          box.y + box.height <= height + 1,
      );
      for (const other of boxes.slice(0, at)) {
        assert.ok(box.x >= other.x + other.width || box.y >= other.y + other.height);
      }
    });
  }
});

test("north is up on the map, and a click finds its context", () => {
  const box = { x: 10, y: 10, width: 100, height: 100 };
  assert.equal(cellAt(map, box, 15, 15), 2);
  assert.equal(cellAt(map, box, 0, 0), null);
  assert.deepEqual(pointOf(map, { context: 1 }), [0.75, 0.25]);
  assert.deepEqual(pointOf(map, { context: null, vector: [1, -1] }), [0.75, 0.25]);
  assert.equal(paintingOf([true, false, false, false, true, true, true, true]), "8f");
});

test("a reward that is estimated to be 0 says 0, and only an unknown one is a question", () => {
  const nothing = { edges: [], scenery: [], landmarks: [], signs: [], labels: [] };
  const scene = {
    ...nothing,
    frame: [0, 0, 3, 1],
    spots: [0.5, 1.5, 2.5].map((x) => [x, 0.5]),
    radius: 0.2,
    prizes: [0, 1, 2],
  };
  const marks = sceneMarks(scene, { x: 0, y: 0, width: 300, height: 100 }, 13, {
    rewards: [0, null, NaN],
  });
  assert.deepEqual(
    marks.flatMap(({ text }) => text ?? []),
    ["0", "?"],
  );
});

test("the token is where its trajectory has got to", () => {
  const points = [
    [0, 0],
    [10, 0],
    [10, 0],
  ];
  assert.deepEqual(trajectorySoFar(points, 0.25), {
    trail: [
      [0, 0],
      [5, 0],
    ],
    step: 0,
    stuck: 0,
  });
  assert.equal(trajectorySoFar(points, 0.75).stuck, 1);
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

test("the bars of Why are as long as their numbers, on either side of 0", () => {
  for (const sign of [1, -1]) {
    const bars = [
      { action: "a", value: 3 * sign, bonus: 1, probability: 1 },
      { action: "b", value: sign, bonus: 0.5, probability: 0 },
    ];
    const marks = whyMarks(bars, true, { x: 0, y: 0, width: 300, height: 80 }, 13);
    const [value, bonus, ...others] = marks.filter(({ rect }) => rect).map(({ rect }) => rect);
    assert.equal(bonus[0], value[0] + (sign > 0 ? value[2] : 0));
    const lengths = [value, ...others].map((rect) => (rect[2] / bonus[2]).toFixed(6));
    assert.deepEqual(lengths.map(Number), [3, 1, 0.5]);
  }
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
  assert.deepEqual(ticksOf({ range: [-8, 400] }, 5), [0, 100, 200, 300, 400]);
});
