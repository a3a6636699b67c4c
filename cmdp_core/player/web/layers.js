// What the Occupancy panel can show. A layer has a colour scale, and takes its values from a frame.
//
// `of(frame, which)` gives the learner's values for `which` = 0 and the optimal policy's for 1: an
// array by place in the world's layout, or else a table of step against state.

import { unpack } from "./buffer.js";
import { COLOURS } from "./colours.js";
import { logScale, powerScale } from "./legend.js";
import { readTable } from "./table.js";
import { shortNumber } from "./words.js";

const ACTION_COLOURS = [
  "#56B4E9",
  "#E69F00",
  "#009E73",
  "#CC79A7",
  "#9C6B43",
  "#17A5A5",
  "#A08A2C",
  "#5F7A8A",
];

/** Occupancy by place: summed over the episode for `step` 0, or else at that step, from 1. */
export function occupancyByPlace(scene, frame, which, step) {
  const [, steps, states] = frame.occupancy.shape;
  const all = unpack(frame.occupancy).subarray(
    which * steps * states,
    (which + 1) * steps * states,
  );
  const values = scene.spots.map(() => 0);
  scene.stepBins.forEach(([first, last], bin) => {
    if (step && (step - 1 < first || step - 1 > last)) return;
    const offset = scene.perStep ? bin * states : 0;
    const weight = step ? 1 / (last - first + 1) : 1;
    for (let state = 0; state < states; state++) {
      values[offset + state] += weight * all[bin * states + state];
    }
  });
  return values;
}

/** The estimated (0) or true (1) reward of each place, in the world's own units. */
export function rewardsByPlace({ spots, units }, frame, which) {
  const rewards = unpack(frame.rewards).subarray(which * spots.length, (which + 1) * spots.length);
  return Array.from(
    rewards,
    (reward, at) => units.scale * reward + (frame.steps[at] < units.addedSteps ? 0 : units.offset),
  );
}

function occupancyLayer({ scene }, { step }) {
  const summed = !step && !scene.perStep;
  const [first, last] = scene.stepBins.find(([, end]) => step - 1 <= end);
  const numbers = scene.prizes.length ? " Numbers: estimated and true reward." : "";
  const when = first === last ? `step ${step}` : `steps ${first + 1} to ${last + 1}`;
  return {
    caption: summed
      ? `Where each policy goes (expected visits).${numbers}`
      : `Where each policy goes: the probability of a state at ${step ? when : "each step"}.`,
    measure: summed ? "visits" : "probability",
    scale: powerScale("blue", summed ? scene.units.horizon : 1, 0.5),
    of: (frame, which) => ({ values: occupancyByPlace(scene, frame, which, step) }),
    overlaps: true,
  };
}

function rewardsLayer({ scene }) {
  return {
    caption: "The best reward in each state: the learner's estimate, and the truth.",
    measure: "reward",
    truthTitle: "True",
    scale: powerScale("blue", scene.units.scale, 1, scene.units.offset),
    of: (frame, which) => ({ values: rewardsByPlace(scene, frame, which) }),
  };
}

function forAction({ scene }, { action }) {
  return action ? ` with “${scene.actions[action - 1]}”` : "";
}

function tableLayer(run, look) {
  const what = `a state${forAction(run, look)}`;
  return {
    caption: `Where each policy goes: the probability of ${what} at each step.`,
    measure: "probability",
    scale: powerScale("blue", 1, 0.5),
    of: ({ tables }, which) =>
      readTable(which ? tables.optimalOccupancy : tables.occupancy, look.action),
    valueText: ({ value }, which) =>
      which ? `V* = ${shortNumber(value.optimal)}` : `V = ${shortNumber(value.learner)}`,
    overlaps: true,
  };
}

function countsLayer(run, look) {
  const among = run.continuous ? "all past episodes" : "this context's past episodes";
  const decades = Math.max(1, Math.ceil(Math.log10(run.episodes)));
  return {
    caption: run.has.counts
      ? `Counterfactual counts${forAction(run, look)}: where past policies would have gone here.`
      : `Occupancy${forAction(run, look)} summed over ${among}.`,
    measure: "count",
    scale: logScale("blue", 10 ** decades, decades + 1),
    of: ({ tables }) => readTable(tables.counts, look.action),
    learnersOnly: true,
  };
}

function actionsLayer({ scene: { actions } }) {
  const colour = (at) =>
    at < 0 ? `${COLOURS.neutral}55` : ACTION_COLOURS[at % ACTION_COLOURS.length];
  return {
    caption: "Each policy's action. Blank: out of reach. V̂ is the optimistic value.",
    measure: "action",
    scale: { colour },
    legend: ["any", ...actions].map((text, at) => ({ text, colour: colour(at - 1) })),
    words: (at) => actions[at] ?? "any",
    of: ({ tables }, which) => readTable(which ? tables.optimalActions : tables.actions, 0),
    valueText: ({ value }, which) => {
      if (which) return `V* = ${shortNumber(value.optimal)}`;
      return "optimistic" in value ? `V̂ = ${shortNumber(value.optimistic)}` : "";
    },
  };
}

export const LAYERS = {
  layout: { name: "Occupancy in the world", make: occupancyLayer },
  rewards: { name: "Estimated reward", make: rewardsLayer },
  table: { name: "Occupancy, step by state", make: tableLayer },
  counts: { name: "Counts, step by state", make: countsLayer },
  actions: { name: "Actions, step by state", make: actionsLayer },
};

/** The layer that a look names. A world with no layout of its own starts as a table. */
export function layerName({ scene }, look) {
  return look.occupancy || (scene.automatic ? "table" : "layout");
}
