import assert from "node:assert/strict";
import { test } from "node:test";

import { nearestStep, otherTurns, stepOver } from "../../cmdp_core/player/web/stepping.js";

const steps = [
  ["6", {}],
  ["7", { round: 1 }],
  ["9", { round: 1 }],
  ["7", { round: 5 }],
  ["9", { round: 5 }],
  ["9a", { round: 5, step: 2 }],
  ["9a", { round: 5, step: 1 }],
  ["9b", { round: 5 }],
  ["10", {}],
].map(([line, turns]) => ({ line, turns }));

test("stepping over leaves the loop ahead, or else the present one", () => {
  const over = (by) => [...steps.keys()].map((at) => stepOver(steps, at, by));
  assert.deepEqual(over(1), [8, 8, 8, 8, 7, 7, 7, 8, 8]);
  assert.deepEqual(over(-1), [0, 0, 0, 0, 0, 4, 4, 4, 0]);
});

test("a link finds its line in the nearest turn", () => {
  const links = [{ line: "7" }, { line: "7", round: 2 }, { line: "9a" }, { line: "9a", step: 1 }];
  assert.deepEqual(
    [...links, { line: "x" }].map((link) => nearestStep(steps, link)),
    [3, 1, 5, 6, -1],
  );
  assert.deepEqual(otherTurns(steps, 1), { name: "round", turns: [1, 3] });
});
