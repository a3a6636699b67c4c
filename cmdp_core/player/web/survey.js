// A world with no learner in it: its picture, and what is optimal in each context.

import { inset, sideBySide } from "./arrange.js";
import { element } from "./dom.js";
import { occupancyByPlace, rewardsByPlace } from "./layers.js";
import { BAR_ROOM, colourBar, powerScale } from "./legend.js";
import { aimLook, cellAt, mapMarks, outcomeLegend, pointOf, readCells } from "./map.js";
import { PictureCard } from "./picture.js";
import { aspectOf, placeAt, sceneMarks } from "./scene.js";
import { capital, shortNumber } from "./words.js";

class WorldCard extends PictureCard {
  /** Shows the world in one context. If `secret`, it hides the optimal policy and the rewards. */
  show({ run: { scene, credit }, frame, secret, transitions }) {
    const visits = occupancyByPlace(scene, frame, 0, 0);
    Object.assign(this, {
      scene,
      credit,
      frame,
      secret,
      transitions,
      visits,
      subject: frame.name,
      ready: true,
    });
    const gloss = scene.perStep ? "or how probable each state is" : "or its expected visits";
    const caption =
      `${transitions?.caption ?? ""} Colour: the optimal policy's occupancy, ${gloss}.`.trim();
    this.describe("World", secret ? "Where each episode starts." : caption, frame.name);
    this.draw();
  }

  marks(room, type) {
    const { scene, frame, secret, transitions, visits } = this;
    const scale = powerScale("blue", scene.perStep ? 1 : scene.units.horizon, 0.5);
    const margins = { right: secret ? 0 : BAR_ROOM * type, top: secret ? -1.4 * type : 0 };
    const [box] = sideBySide(inset(room, margins), 1, aspectOf(scene), type).boxes;
    if (this.onScreen) this.box = box;
    const state = { vector: frame.vector, token: true };
    if (secret) {
      return sceneMarks(scene, box, type, { ...state, rewards: scene.spots.map(() => null) });
    }
    const known = {
      heat: visits.map(scale.colour),
      rewards: rewardsByPlace(scene, frame, 1),
      arrows: transitions?.arrows,
    };
    const bar = colourBar(scale, box, type, scene.perStep ? "prob." : "visits");
    return [...sceneMarks(scene, box, type, { ...state, ...known }), ...bar];
  }

  at(x, y) {
    const place = placeAt(this.scene, this.box, x, y);
    if (place === null) return null;
    const fact = this.secret
      ? ""
      : (this.transitions?.notes[place] ?? `visits ${shortNumber(this.visits[place])}`);
    return { words: [capital(this.scene.names[place]), fact].filter(Boolean).join(": ") };
  }

  rows() {
    const { scene, frame, secret, visits } = this;
    return scene.names.map((state, at) => ({
      context: frame.name,
      state,
      ...(!secret && { visits: visits[at] }),
    }));
  }
}

class OptimalMapCard extends PictureCard {
  show({ run: { map, scene, credit }, frame }) {
    const [cells, ring] = [readCells(map, map.truth), pointOf(map, frame)];
    Object.assign(this, {
      map,
      outcomes: scene.outcomes,
      credit,
      cells,
      ring,
      subject: "optimal",
      ready: true,
    });
    const click = this.onPick ? " Click one to see it." : "";
    this.describe("Policy by context", `The optimal policy's aim in each ${scene.noun}.${click}`);
    this.draw();
  }

  marks(box, type) {
    const { map, outcomes, cells, ring } = this;
    const picture = { title: "Optimal", looks: cells.map((cell) => aimLook(outcomes, cell)), ring };
    const { marks, boxes } = mapMarks(
      map,
      [picture],
      { legend: outcomeLegend(outcomes) },
      box,
      type,
    );
    if (this.onScreen) [this.box] = boxes;
    return marks;
  }

  at(x, y) {
    const { map, outcomes, cells } = this;
    const at = cellAt(map, this.box, x, y);
    if (at === null) return null;
    const { outcome, estimate } = cells[at];
    const facts = `${outcomes[outcome].label}; ${map.estimate} ${shortNumber(estimate)}`;
    return { index: map.ids[at], words: `${capital(map.names[at])}: ${facts}` };
  }

  rows() {
    return this.cells.map(({ outcome, probability, estimate }, at) => {
      const [context, aim] = [this.map.names[at], this.outcomes[outcome].label];
      return { context, aim, probability, [this.map.estimate]: estimate };
    });
  }
}

export class Survey {
  constructor(onPick) {
    const [world, contexts] = (this.cards = [
      new WorldCard("world"),
      new OptimalMapCard("contexts"),
    ]);
    if (onPick) contexts.onPick = (context) => context !== null && onPick(context);
    this.root = element("div", { className: "cl-root cl-survey" }, world.root, contexts.root);
    this.timer = setInterval(() => this.cards.forEach((card) => card.restyle()), 500);
  }

  /** Shows the data that `player/survey.py` makes. */
  show(data) {
    this.cards[1].root.hidden = data.secret;
    for (const card of this.cards) card.show(data);
  }

  destroy() {
    clearInterval(this.timer);
    for (const card of this.cards) card.destroy();
  }
}
