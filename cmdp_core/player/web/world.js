// The World panel. The token walks one episode at a time; those that pass meanwhile leave trails.

import { unpack } from "./buffer.js";
import { calm } from "./dom.js";
import { PictureCard } from "./picture.js";
import { placeAt, sceneMarks } from "./scene.js";
import { shortNumber } from "./words.js";

export const SHADES = ["Where it goes", "Bonus", "Belief"];
const CAPTIONS = [
  "Shade: where it tends to be. Lines: its latest paths.",
  "Shade: its bonus, which is high where it has hardly been.",
  "Shade: the best reward that it expects in each place.",
];
const [FADE, EASE, DECADES] = [1500, 140, 2]; // milliseconds of a trail, and of a change; of the bonus

export class World extends PictureCard {
  constructor(id, colour = "#1380D3") {
    super(id);
    Object.assign(this, { colour, trails: [], shade: 0, chosen: null, share: 1 });
  }

  load(run) {
    const alike = JSON.stringify(run.scene.spots) === JSON.stringify(this.scene?.spots);
    Object.assign(this, { run, scene: run.scene, trails: [], shown: null, credit: run.credit, ready: false });
    if (!alike) Object.assign(this, { chosen: null, shades: null, vector: null });
  }

  /** `walk` is how long the token should take, or 0. A `passing` frame waits for it to arrive. */
  show(frame, now, { walk, passing }) {
    if (frame === this.shown) return;
    const places = frame.walks.at(-1)?.places;
    if (!passing) this.trails = [];
    else if (places && !calm()) {
      const colour = this.scene.outcomes[frame.outcome]?.colour ?? "#8A8F98";
      const shift = [0.618, 0.414].map((stride) => (((frame.episode * stride) % 1) - 0.5) * 0.9);
      this.trails.push({ places, colour, shift, born: now });
    }
    if (passing && this.shown && now < this.began + 1.15 * this.takes) return;
    const takes = this.run.rollsIn && walk > 1000 ? walk * Math.min(3, frame.walks.length / 2) : walk;
    Object.assign(this, { shown: frame, began: now, takes, values: unpack(frame.shades), moving: true });
    if (!walk) Object.assign(this, { shades: null, vector: null });
  }

  get subject() {
    return `episode ${this.shown.episode}, ${this.shown.name}`;
  }

  layer(at) {
    const count = this.scene.spots.length;
    return Array.from(this.values.subarray(at * count, (at + 1) * count));
  }

  /** In the units of the world's source. */
  measured(at) {
    const { scale, offset } = this.scene.units;
    return this.layer(at).map((value) => [value, scale * value, scale * value + offset][at]);
  }

  /** On fixed scales, from 0 to 1. */
  strengths() {
    const scales = [
      (steps) => Math.min(1, steps / 2) ** 0.7,
      (bonus) => 1 + Math.log10(bonus / this.run.bonusTop) / DECADES,
      (reward) => reward,
    ];
    return this.layer(this.shade).map((value) => Math.max(0, Math.min(1, scales[this.shade](value))) || 0);
  }

  /** Moves on to the time `now`, and says whether that changed the picture. */
  animate(now, elapsed) {
    if (!this.shown || !this.moving) return false;
    const eased = (from, to) =>
      from?.length !== to.length || calm() ? to : to.map((value, at) => value + (from[at] - value) * Math.exp(-elapsed / EASE));
    const settled = now > this.began + Math.max(this.takes, 5 * EASE);
    this.shades = eased(settled ? null : this.shades, this.strengths());
    this.vector = eased(settled ? null : this.vector, this.shown.vector);
    this.share = this.takes && !calm() ? Math.max(0, Math.min(1, (now - this.began) / this.takes)) : 1;
    this.trails = this.trails.filter(({ born }) => now - born < FADE);
    for (const trail of this.trails) trail.alpha = 0.55 * Math.min(1, 1 - (now - trail.born) / FADE);
    this.moving = !settled || this.trails.length > 0;
    this.ready = true;
    this.draw();
    return true;
  }

  restate(name, shade) {
    const rolls = this.run.rollsIn && !shade ? " Dots: a roll-in's random last move." : "";
    const caption = this.shown?.walks.length === 0 && !shade ? "Shade: where its policy would tend to be." : CAPTIONS[shade];
    const guesses = this.scene.prizes.length && this.run.has.model && !shade ? " Guess: the pay for each step there." : "";
    this.describe(name, (rolls ? caption.replace(/ Line.*/, rolls) : caption) + guesses);
    if (shade !== this.shade) Object.assign(this, { shade, shades: null, moving: true });
  }

  marks(box, type) {
    const { walks } = this.shown;
    // Several walks take turns, each for a time in proportion to its length.
    let [at, done] = [0, this.share * walks.reduce((sum, walk) => sum + walk.actions.length, 0)];
    while (at < walks.length - 1 && done > walks[at].actions.length) done -= walks[at++].actions.length;
    const earlier = walks.slice(0, at).map(({ places }, n) => ({ places, colour: "ink", alpha: 0.25, shift: [n / 20 - 0.25, 0.25 - n / 20] }));
    return sceneMarks(this.scene, box, type, {
      vector: this.vector,
      shades: this.shades,
      beliefs: this.layer(2),
      certain: this.certain,
      colour: this.shade === 1 ? "#8F6BD8" : this.colour,
      chosen: this.chosen,
      arrows: this.moves?.arrows,
      trails: [...this.trails, ...earlier],
      walk: walks[at],
      share: walks.length ? done / walks[at].actions.length : 1,
      probe: this.run.rollsIn && walks.length > 0,
    });
  }

  at(x, y) {
    const index = placeAt(this.scene, this.box, x, y);
    if (index === null) return null;
    const value = this.measured(this.shade)[index];
    const measure = Number.isNaN(value) ? "" : `: ${["steps spent", "bonus", "expects"][this.shade]} ${shortNumber(value)}`;
    const note = this.moves?.notes[index];
    return { index, words: this.scene.names[index] + (note ? `: ${note}` : measure) };
  }

  rows() {
    const [steps, bonus, reward] = [0, 1, 2].map((at) => this.measured(at));
    const { episode, name: context } = this.shown;
    return this.scene.names.map((state, at) => ({
      episode, context, state, step: this.shown.steps[at] + 1, expected_steps_there: steps[at], mean_bonus: bonus[at], estimated_best_reward: reward[at],
    }));
  }
}
