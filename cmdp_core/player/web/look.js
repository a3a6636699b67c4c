// The viewer's choice of panels and views. It travels in a link as words: `look=regret-loglog`.

export const PANELS = {
  occupancy: "Occupancy",
  policy: "Policy by context",
  regret: "Regret",
  bonus: "Bonus decay",
};

// Each panel's views, apart from its usual one, which has no word.
const VIEWS = {
  occupancy: ["layout", "rewards", "table", "counts", "actions"],
  policy: ["loss", "estimate"],
  regret: ["each", "average", "loglog", "error"],
  bonus: ["rewardbonus", "dynamicsbonus"],
};
const SWITCHES = [
  "why", // a panel says why the learner chooses an action
  "luck", // Regret has a band of other seeds
  "baselines", // Regret has every baseline
  "largest", // Bonus decay has the largest bonus too
];
const NUMBERED = ["step", "action"]; // counted from 1; 0 stands for all of them
export const TABLE_VIEWS = ["table", "counts", "actions"];

/** Reads a look. Unknown words are left out, and of two views of one panel the later holds. */
export function readLook(text = "") {
  const words = text.split("-");
  const look = { panels: [...new Set(words.filter((word) => Object.hasOwn(PANELS, word)))] };
  for (const [panel, views] of Object.entries(VIEWS)) {
    look[panel] = words.findLast((word) => views.includes(word)) ?? "";
  }
  for (const name of SWITCHES) look[name] = words.includes(name);
  for (const name of NUMBERED) {
    const word = words.findLast((one) => new RegExp(`^${name}\\d{1,4}$`).test(one));
    look[name] = word ? Number(word.slice(name.length)) : 0;
  }
  return look;
}

export function writeLook(look) {
  return [
    ...look.panels,
    ...Object.keys(VIEWS).map((panel) => look[panel]),
    ...SWITCHES.filter((name) => look[name]),
    ...NUMBERED.filter((name) => look[name]).map((name) => name + look[name]),
  ]
    .filter(Boolean)
    .join("-");
}
