// The rules of steering through a few episodes by hand. `player/survey.py` makes the days.

export class Voyage {
  constructor({ scene, days, horizon }) {
    Object.assign(this, {
      scene,
      days,
      horizon,
      day: 0,
      scores: [],
      known: scene.spots.map(() => 0),
    });
    this.setOut();
  }

  setOut() {
    Object.assign(this, {
      walk: { places: [this.scene.start], actions: [] },
      earned: 0,
      failed: false,
    });
  }

  get left() {
    return this.horizon - this.walk.actions.length;
  }

  /** One step. Where every action stays and pays, the rest of the day passes by itself. */
  steer(action) {
    if (!this.left) return;
    const { chances, targets, rewards, draws } = this.days[this.day];
    const here = this.walk.places.at(-1);
    let draw = draws[this.walk.actions.length];
    const slot = chances[here][action].findIndex((chance) => (draw -= chance) < 0);
    const there = targets[here][action].at(slot);
    this.earned += rewards[here][action];
    this.known[here] = Math.max(this.known[here], rewards[here][action]);
    this.failed = there === here;
    this.walk.places.push(there);
    this.walk.actions.push(action);
    if (!this.left) this.scores[this.day] = this.earned;
    else if (targets[there].flat().every((target) => target === there)) this.steer(action);
  }

  nextDay() {
    this.day = (this.day + 1) % this.days.length;
    if (!this.day) this.scores = [];
    this.setOut();
  }
}
