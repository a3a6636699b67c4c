// A world with no learner in it: its picture, and what is best in each context.

import { Contexts } from "./contexts.js";
import { element } from "./dom.js";
import { cellColours, mapMarks } from "./map.js";
import { WALK_TIME } from "./pace.js";
import { World } from "./world.js";

class BestMap extends Contexts {
  marks(box, type) {
    const colours = [0, 2].map((view) => cellColours(this.map, this.outcomes, this.truth, view));
    const titles = ["The best choice", this.map.estimate.startsWith("value") ? "Its value" : "The truth"];
    return mapMarks(this.map, this.outcomes, box, type, { view: 0, colours, titles, episode: 0, ring: this.ring });
  }
}

export class Survey {
  constructor(onPick) {
    Object.assign(this, { world: new World("world"), contexts: new BestMap("contexts") });
    if (onPick) this.contexts.onPick = (context) => context !== null && onPick(context);
    this.root = element("div", { className: "cl-root cl-survey" }, this.world.root, this.contexts.root);
    this.timer = setInterval(() => [this.world, this.contexts].forEach((card) => card.restyle()), 500);
  }

  /** `player/survey.py` makes the data. */
  show({ run, frame, secret, moves }) {
    const { world, contexts } = this;
    [world, contexts].forEach((card) => card.load(run));
    contexts.root.hidden = secret;
    Object.assign(world, { moves, certain: true });
    world.show(frame, performance.now(), { walk: secret ? 0 : WALK_TIME });
    world.describe("World", secret ? "Where each episode starts." : `${moves?.caption ?? ""} Shade: where the best policy tends to be.`, frame.name);
    contexts.show("Contexts", { episode: 0, cells: run.map.truth }, frame, 0, { view: 0 });
    contexts.describe(`Contexts: each ${run.scene.noun}`, `Colour: the best choice for each ${run.scene.noun}.${contexts.onPick ? " Click one to see it." : ""}`);
    const tick = (now) => world.animate(now, 16) && requestAnimationFrame(tick);
    requestAnimationFrame(tick);
  }

  destroy() {
    clearInterval(this.timer);
    [this.world, this.contexts].forEach((card) => card.destroy());
  }
}
