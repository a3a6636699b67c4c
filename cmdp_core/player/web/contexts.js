// The Contexts panel: what the learner would do everywhere, beside what is best.

import { unpack } from "./buffer.js";
import { element } from "./dom.js";
import { cellAt, cellColours, mapMarks, paintingOf, pointOf } from "./map.js";
import { PictureCard } from "./picture.js";
import { shortNumber } from "./words.js";

export class Contexts extends PictureCard {
  constructor(id) {
    super(id);
    this.brush = element("button", { hidden: true, onclick: () => this.setPainting(!this.bits) });
    this.legend.append(this.brush);
    this.plot.addEventListener("pointerdown", (event) => this.stroke(event, true));
    this.plot.addEventListener("pointermove", (event) => this.stroke(event, false));
    this.plot.addEventListener("pointerup", () => this.finishStroke());
    this.setPainting(false);
  }

  load(run) {
    Object.assign(this, { run, map: run.map, outcomes: run.scene.outcomes, truth: unpack(run.map.truth), credit: run.credit });
    Object.assign(this, { ready: false, drawn: null });
    if (!run.paintable) this.setPainting(false);
    else if (this.bits && this.adding === undefined) this.bits = this.pattern();
  }

  get subject() {
    return `episode ${this.made.episode}`;
  }

  /** `made` is the latest map, `frame` the one in the World, and `episode` the player's. */
  show(name, made, frame, episode, { view, hidden, rare, racing }) {
    const { noun } = this.run.scene;
    const cut = this.map.all > this.map.cells.length ? ` To save time, ${this.map.cells.length} of ${this.map.all} are shown.` : "";
    const old = rare && made.episode < episode ? ` It is costly, so it is redrawn rarely: this is episode ${made.episode}.` : "";
    const captions = [
      `Each cell is one ${noun}, coloured by its aim there: fainter if it often fails. Dots: met so far. Ring: the one in the World.`,
      `Colour: the reward that it would lose for each ${noun}.`,
      `Colour: the ${this.map.estimate} for each ${noun}.`,
    ];
    const brief = [`Its choice for each ${noun}. Click one to see both learners in it.`, ...captions.slice(1)];
    this.describe(name, this.bits ? "Drag over the map to add fish, or to take them away." : (racing ? brief : captions)[view] + cut + old);
    if (made.dots) this.map = { ...this.map, dots: made.dots };
    const ring = frame && pointOf(this.map, frame);
    const drawn = [made.episode, ring, view, hidden, this.map.dots.filter(([first]) => first < episode).length].join();
    if (made !== this.made) this.cells = unpack(made.cells);
    Object.assign(this, { made, ring, episode, view, hidden, ready: true });
    if (drawn !== this.drawn) this.draw();
    this.drawn = drawn;
  }

  marks(box, type) {
    const { map, outcomes, episode, ring, hidden } = this;
    const view = this.bits ? 2 : this.view;
    const colours = [cellColours(map, outcomes, this.cells, view), hidden ? null : cellColours(map, outcomes, this.truth, view === 2 ? 2 : 0)];
    let titles = [["What it would do now", "What it would lose", "What it believes"][view], view === 2 ? "The truth" : "Best possible"];
    if (this.bits) {
      colours.splice(0, 2, this.bits.map((bit) => ["#E69F00", Number(bit)]), colours[0]);
      titles = ["Where the fish are", "What it believes"];
    }
    return mapMarks(map, outcomes, box, type, { view, colours, titles, episode: this.bits ? 0 : episode, ring: this.bits ? null : ring });
  }

  row(cells, at) {
    const [outcome, chance, regret, estimate] = [0, 1, 2, 3].map((row) => cells[row * this.map.cells.length + at]);
    const [scale, shift] = this.map.units;
    return { choice: this.outcomes[outcome].label, chance, regret: scale * regret, estimate: scale * estimate + shift };
  }

  at(x, y) {
    const at = this.bits ? null : cellAt(this.map, this.box, this.theme.size, x, y);
    if (at === null) return null;
    const { choice, chance, regret, estimate } = this.row(this.cells, at);
    const facts = [`${choice}, ${Math.round(100 * chance)}%`, `loses ${shortNumber(regret)}`, `expects ${shortNumber(estimate || 0)}`];
    return { index: this.map.ids[at], words: `${this.map.names[at]}: ${facts[this.view]}` };
  }

  rows() {
    return this.map.names.map((context, at) => {
      const { choice, estimate } = this.row(this.truth, at);
      const truth = this.hidden ? {} : { best_choice: choice, true_value: estimate };
      return { episode: this.made.episode, context, ...this.row(this.cells, at), ...truth };
    });
  }

  pattern() {
    return Array.from(this.truth.subarray(3 * this.map.cells.length), (paid) => paid > 0.5);
  }

  setPainting(on) {
    this.bits = on ? this.pattern() : null;
    this.brush.textContent = on ? "Done painting" : "Paint the fish";
    this.plot.style.touchAction = on ? "none" : "";
    this.draw();
    this.onChange?.();
  }

  /** A stroke adds fish if it starts where there are none. The brush is three cells wide. */
  stroke(event, first) {
    if (!this.bits || (!first && this.adding === undefined)) return;
    const at = cellAt(this.map, this.box, this.theme.size, event.offsetX, event.offsetY);
    if (at === null) return;
    if (first) {
      this.adding = !this.bits[at];
      this.plot.setPointerCapture(event.pointerId);
    }
    const [x, y, width] = this.map.cells[at];
    this.map.cells.forEach((cell, other) => {
      if (Math.hypot(cell[0] - x, cell[1] - y) < 1.5 * width) this.bits[other] = this.adding;
    });
    this.draw();
  }

  finishStroke() {
    if (this.adding !== undefined) this.onPaint(paintingOf(this.bits));
    this.adding = undefined;
  }
}
