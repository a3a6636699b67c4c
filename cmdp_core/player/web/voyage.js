// The rules of steering through a few episodes by hand. `player/survey.py` makes the episodes.

export class Voyage {
  constructor({ scene, episodes, horizon }) {
    Object.assign(this, { scene, episodes, horizon, episode: 0, scores: [] });
    this.knownRewards = scene.spots.map(() => null); // by place, once the boat has been there
    this.startEpisode();
  }

  startEpisode() {
    this.trajectory = { places: [this.scene.start], actions: [] };
    Object.assign(this, { earned: 0, failed: false });
  }

  get stepsLeft() {
    return this.horizon - this.trajectory.actions.length;
  }

  /** Takes one step. In a state that no action leaves, the rest of the episode passes by itself. */
  steer(action) {
    if (!this.stepsLeft) return;
    const { probabilities, targets, rewards, draws } = this.episodes[this.episode];
    const { places, actions } = this.trajectory;
    const here = places.at(-1);
    let draw = draws[actions.length];
    const slot = probabilities[here][action].findIndex((probability) => (draw -= probability) < 0);
    const there = targets[here][action].at(slot);
    this.earned += rewards[here][action];
    this.knownRewards[here] = rewards[here][action];
    this.failed = there === here;
    places.push(there);
    actions.push(action);
    if (!this.stepsLeft) this.scores[this.episode] = this.earned;
    else if (targets[there].flat().every((target) => target === there)) this.steer(action);
  }

  nextEpisode() {
    this.episode = (this.episode + 1) % this.episodes.length;
    if (!this.episode) this.scores = [];
    this.startEpisode();
  }
}
