import assert from "node:assert/strict";
import { test } from "node:test";

import { Voyage } from "../../cmdp_core/player/web/voyage.js";

function voyageTo(reward) {
  const episode = {
    probabilities: [[[0.6, 0.4]], [[1, 0]]],
    targets: [[[1, 0]], [[1, 1]]],
    rewards: [[0], [reward]],
    draws: [0.7, 0.1, 0.3, 0.3],
  };
  return new Voyage({ scene: { start: 0, spots: [[], []] }, episodes: [episode], horizon: 4 });
}

test("an action fails by its draw, and an island rewards the rest of the episode", () => {
  const voyage = voyageTo(0.5);
  voyage.steer(0);
  assert.deepEqual([voyage.failed, voyage.stepsLeft], [true, 3]);
  voyage.steer(0);
  assert.deepEqual(voyage.trajectory.places, [0, 0, 1, 1, 1]);
  assert.deepEqual(voyage.scores, [1]);
});

test("a reward is unknown until the boat has been there, and then known even if it is 0", () => {
  const voyage = voyageTo(0);
  voyage.steer(0);
  assert.equal(voyage.knownRewards[1], null);
  voyage.steer(0);
  assert.equal(voyage.knownRewards[1], 0);
});
