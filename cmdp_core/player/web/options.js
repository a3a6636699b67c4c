// The settings in the four panels' menus. A setting that cannot apply is absent.

import { BONUS_MAPS } from "./bonus.js";
import { layerName, LAYERS } from "./layers.js";
import { POLICY_VIEWS } from "./policy.js";
import { REGRET_VIEWS } from "./regret.js";

/** A look without the views that these runs cannot show. */
export function possibleLook(look, [run]) {
  const { scene, has } = run;
  const changes = {};
  for (const [panel, view] of [
    ["occupancy", "rewards"],
    ["policy", "estimate"],
    ["regret", "error"],
  ]) {
    if (look[panel] === view && !has.model) changes[panel] = "";
  }
  if (look.step > scene.units.horizon) changes.step = 0;
  if (look.action > scene.actions.length) changes.action = 0;
  return Object.keys(changes).length ? { ...look, ...changes } : look;
}

export class PanelOptions {
  constructor(player, { occupancy, policy, regret, bonus }) {
    const setter = (name) => (value) => player.changeLook({ [name]: value });
    const showLayer = (name) =>
      setter("occupancy")(name === layerName(player.runs[0], {}) ? "" : name);
    this.player = player;

    this.layer = occupancy.menu.addChoice("Show", showLayer);
    this.context = occupancy.menu.addChoice("Context", (context) => player.choose(Number(context)));
    this.step = occupancy.menu.addSlider("Step", setter("step"));
    this.action = occupancy.menu.addChoice("Action", (action) => setter("action")(Number(action)));
    this.why = occupancy.menu.addSwitch("Show why it chooses an action", setter("why"));

    this.policy = policy.menu.addChoice("Show", setter("policy"));
    this.paint = policy.menu.addAction("Paint the fish", () => policy.setBrush(true));

    this.regret = regret.menu.addChoice("Show", setter("regret"));
    this.baselines = regret.menu.addSwitch("All baselines", setter("baselines"));
    this.luck = regret.menu.addSwitch("Was it luck? Add other seeds", setter("luck"));
    regret.menu.addAction("Diagnose the run", () => player.set({ diagnosing: true }));

    this.bonus = bonus.menu.addChoice("Map of", setter("bonus"));
    this.largest = bonus.menu.addSwitch("Add the largest bonus of any state", setter("largest"));
  }

  /** Makes the menus show the player's look. */
  update() {
    const { runs, look, options, buffers, kind, ask } = this.player;
    const [run] = runs;
    const { scene } = run;
    const possible = (panel, views) =>
      views.filter(([view]) => possibleLook({ [panel]: view }, runs)[panel] === view);
    const names = (views) =>
      Object.entries(views).map(([view, { name, option }]) => [view, option ?? name]);

    const layer = layerName(run, look);
    const held = run.contexts.filter(([context]) => ask || buffers[0].has({ ...kind, context }));
    const actions = ["table", "counts"].includes(layer) ? scene.actions : [];
    this.layer.set(possible("occupancy", names(LAYERS)), layer);
    this.context.set([[-1, `each episode's own ${scene.noun}`], ...held], kind.context);
    this.step.set(look.step, layer === "layout" && !scene.perStep ? scene.units.horizon : 0);
    this.action.set([...["all", ...actions].entries()], look.action);
    this.why.set(look.why, true);

    this.policy.set(possible("policy", Object.entries(POLICY_VIEWS)), look.policy);
    // Painting would show the truth.
    this.paint.hidden = !(run.paintable && options.painting) || options.hideTruth;

    const { measure } = REGRET_VIEWS[look.regret];
    this.regret.set(possible("regret", names(REGRET_VIEWS)), look.regret);
    this.baselines.set(look.baselines, measure);
    this.luck.set(look.luck, ask && measure === "cumulative");

    const hasBonus = runs.some(({ bonusTops }) => bonusTops.some(Boolean));
    this.bonus.set(hasBonus ? names(BONUS_MAPS) : [], look.bonus);
    this.largest.set(look.largest, hasBonus);
  }
}
