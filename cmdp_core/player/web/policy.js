// The Policy by context panel: what each learner would do in every context, beside what is optimal.

import { COLOURS } from "./colours.js";
import { element } from "./dom.js";
import { powerScale } from "./legend.js";
import { PANELS } from "./look.js";
import { aimLook, cellAt, mapMarks, outcomeLegend, paintingOf, pointOf, readCells } from "./map.js";
import { PictureCard } from "./picture.js";
import { capital, shortNumber } from "./words.js";

const FISH = "#E69F00";
const ROOM_FOR_THREE_MAPS = 25; // as a width in units of the type size

export const POLICY_VIEWS = {
  "": "What it aims for",
  loss: "Its regret",
  estimate: "Its estimate",
};

/** How a view colours a cell, its key, its words for a cell, and its caption. */
function policyView(name, { map, scene: { outcomes, noun, ownOutcomes } }) {
  const [unit, shift] = map.units;
  if (name === "loss") {
    const scale = powerScale("slate", unit * map.tops.regret, 0.5);
    return {
      look: ({ regret }) => ({ fill: scale.colour(regret) }),
      key: { scale, title: "regret" },
      words: ({ regret }) => `regret ${shortNumber(regret)}`,
      caption: `The regret of one episode in each ${noun}. Dot: seen before.`,
    };
  }
  if (name === "estimate") {
    const scale = powerScale("blue", unit * map.tops.estimate, 1, shift);
    return {
      look: ({ estimate }) => ({ fill: scale.colour(estimate) }),
      key: { scale },
      words: ({ estimate }) => (Number.isNaN(estimate) ? "no estimate" : shortNumber(estimate)),
      caption: `The ${map.estimate} in each ${noun}: estimated, and true.`,
      truthTitle: "True",
    };
  }
  return {
    look: (cell) => aimLook(outcomes, cell),
    key: { legend: outcomeLegend(outcomes) },
    words: ({ outcome, probability }) =>
      `${outcomes[outcome].label}, with probability ${probability.toFixed(2)}`,
    caption: ownOutcomes
      ? `Where it heads in each ${noun}. Pale: often fails. Dot: seen before. Ring: now.`
      : `Its first action for each ${noun}. Dot: seen before. Ring: now.`,
    truthTitle: "Optimal",
  };
}

export class PolicyPanel extends PictureCard {
  constructor() {
    super("policy", PANELS.policy);
    this.done = element(
      "button",
      { hidden: true, onclick: () => this.setBrush(false) },
      "Done painting",
    );
    this.tools.append(this.done);
    this.plot.addEventListener("pointerdown", (event) => this.stroke(event, true));
    this.plot.addEventListener("pointermove", (event) => this.stroke(event, false));
    this.plot.addEventListener("pointerup", () => this.finishStroke());
    this.fish = null; // while the viewer paints: whether each context has fish
  }

  load(runs) {
    const [{ map, paintable }] = runs;
    this.runs = runs;
    this.map = map;
    this.truth = readCells(map, map.truth);
    this.ready = false;
    this.drawn = null;
    this.maps = [];
    if (this.fish && !paintable) this.setBrush(false);
    else if (this.fish && this.adding === undefined) this.fish = this.trueFish();
  }

  /**
   * `maps` has each run's latest, `held` the frames in Occupancy, and `episode` is the player's.
   */
  show({ maps, held, episode, look, hideTruth, rare }) {
    const { runs, map, fish } = this;
    const name = fish ? "estimate" : look.policy;
    const learners = maps.map((made, side) => ({
      title: runs[side].title,
      colour: side ? COLOURS.rival : COLOURS.learner,
      cells: made === this.maps[side] ? this.learners[side].cells : readCells(map, made.cells),
      dots: (made.dots ?? map.dots)
        .filter(([first]) => first < episode)
        .map(([, ...point]) => point),
      ring: pointOf(map, held[side]),
    }));
    const drawn = [
      name,
      hideTruth,
      ...learners.flatMap(({ dots, ring }) => [dots.length, ring]),
    ].join();
    const same = drawn === this.drawn && maps.every((made, side) => made === this.maps[side]);
    this.maps = maps;
    this.learners = learners;
    this.hideTruth = hideTruth;
    this.drawn = drawn;
    this.view = policyView(name, runs[0]);
    this.ready = true;
    this.subject = `episode ${maps[0].episode}`;

    const notes = [];
    if (map.all > map.cells.length) notes.push(`${map.cells.length} of ${map.all} contexts`);
    if (rare && maps[0].episode < episode) notes.push(`as of episode ${maps[0].episode}`);
    const caption = fish
      ? "Drag over the left map to add fish, or to take them away."
      : this.view.caption;
    this.describe(this.name, caption, notes.join(", "));
    if (!same) this.draw();
  }

  marks(box, type) {
    const { view, fish, learners, truth, hideTruth } = this;
    let pictures = learners.map((learner) => ({ ...learner, looks: learner.cells.map(view.look) }));
    if (fish) {
      const looks = fish.map((there) => ({ fill: FISH, alpha: Number(there) }));
      pictures = [{ title: "Where the fish are", looks, cells: truth }, pictures[0]];
    } else if (
      view.truthTitle &&
      (learners.length === 1 || box.width >= ROOM_FOR_THREE_MAPS * type)
    ) {
      pictures.push({
        title: view.truthTitle,
        cells: truth,
        looks: hideTruth ? null : truth.map(view.look),
      });
    }
    const { marks, boxes } = mapMarks(this.map, pictures, view.key, box, type);
    if (this.onScreen) {
      this.pictures = pictures.map((picture, at) => ({ ...picture, box: boxes[at] }));
    }
    return marks;
  }

  /** The `index` is that of a context in the world. */
  at(x, y) {
    for (const { box, cells, looks } of this.fish ? [] : (this.pictures ?? [])) {
      const at = cellAt(this.map, box, x, y);
      if (at === null) continue;
      const name = capital(this.map.names[at]);
      return {
        index: this.map.ids[at],
        words: looks ? `${name}: ${this.view.words(cells[at])}` : name,
      };
    }
    return null;
  }

  rows() {
    const { outcomes } = this.runs[0].scene;
    const everyone = [
      ...this.learners,
      ...(this.hideTruth ? [] : [{ title: "Optimal", cells: this.truth }]),
    ];
    return everyone.flatMap(({ title: policy, cells }) =>
      cells.map(({ outcome, ...values }, at) => {
        const episode = this.maps[0].episode;
        const context = this.map.names[at];
        return { policy, episode, context, aim: outcomes[outcome].label, ...values };
      }),
    );
  }

  trueFish() {
    return this.truth.map(({ estimate }) => estimate > 0.5);
  }

  setBrush(on) {
    this.fish = on ? this.trueFish() : null;
    this.drawn = null;
    this.done.hidden = !on;
    this.plot.style.touchAction = on ? "none" : "";
    this.onChange();
  }

  /** A stroke adds fish if it starts where there are none. The brush is three cells wide. */
  stroke(event, first) {
    if (!this.fish || (!first && this.adding === undefined)) return;
    const at = cellAt(this.map, this.pictures[0].box, event.offsetX, event.offsetY);
    if (at === null) return;
    if (first) {
      this.adding = !this.fish[at];
      this.plot.setPointerCapture(event.pointerId);
    }
    const [x, y, width] = this.map.cells[at];
    this.map.cells.forEach((cell, other) => {
      if (Math.hypot(cell[0] - x, cell[1] - y) < 1.5 * width) this.fish[other] = this.adding;
    });
    this.draw();
  }

  finishStroke() {
    if (this.adding !== undefined) this.onPaint(paintingOf(this.fish));
    this.adding = undefined;
  }
}
