// The student steers the token for a few episodes, knowing as little as the learner will.

import { prefersReducedMotion, element, setText } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { PictureCard } from "./picture.js";
import { sceneMarks } from "./scene.js";
import { Voyage } from "./voyage.js";
import { capital } from "./words.js";

const ARROWS = {
  north: ["ArrowUp", "↑"],
  east: ["ArrowRight", "→"],
  south: ["ArrowDown", "↓"],
  west: ["ArrowLeft", "←"],
};
const STEP_TIME = 160; // milliseconds

class Sea extends PictureCard {
  marks(box, type) {
    const { scene, episodes, episode, trajectory, knownRewards } = this.voyage;
    const state = {
      vector: episodes[episode].vector,
      rewards: knownRewards,
      token: true,
      trajectory,
      progress: this.progress,
    };
    return sceneMarks(scene, box, type, state);
  }

  rows() {
    const { scene, trajectory } = this.voyage;
    return trajectory.actions.map((action, at) => ({
      step: at + 1,
      state: scene.names[trajectory.places[at]],
      action: scene.actions[action],
    }));
  }
}

export class Helm {
  constructor(data) {
    this.voyage = new Voyage(data);
    this.sea = Object.assign(new Sea("world"), {
      voyage: this.voyage,
      progress: 1,
      ready: true,
      subject: "steered by hand",
    });
    const keys = {};
    this.buttons = data.scene.actions.map((name, action) => {
      keys[ARROWS[name][0]] = () => this.steer(action);
      const button = element(
        "button",
        { onclick: () => this.steer(action) },
        `${ARROWS[name][1]} ${name}`,
      );
      button.style.gridArea = name;
      return button;
    });
    this.next = element("button", { className: "cl-primary", onclick: () => this.nextEpisode() });
    this.words = element("p", { role: "status" });
    this.log = element("ol");
    const side = element(
      "div",
      {},
      this.words,
      element("div", { className: "cl-wheel" }, ...this.buttons),
      this.next,
      this.log,
    );
    this.root = element("div", { className: "cl-root cl-helm" }, this.sea.root, side);
    listenToKeys(
      { ...keys, " ": () => this.voyage.stepsLeft || this.nextEpisode() },
      () => this.root.offsetParent !== null,
    );
    this.timer = setInterval(() => this.sea.restyle(), 500);
    this.update();
  }

  steer(action) {
    const { voyage, sea } = this;
    const [from, began] = [voyage.trajectory.actions.length, performance.now()];
    if (!voyage.stepsLeft) return;
    voyage.steer(action);
    const steps = voyage.trajectory.actions.length;
    const glide = (now) => {
      const done = prefersReducedMotion() ? 1 : Math.max(0, Math.min(1, (now - began) / STEP_TIME));
      if (voyage.trajectory.actions.length !== steps) return;
      sea.progress = done < 1 ? (from + done) / steps : 1;
      sea.draw();
      if (done < 1) requestAnimationFrame(glide);
    };
    requestAnimationFrame(glide);
    this.update();
  }

  nextEpisode() {
    this.voyage.nextEpisode();
    this.update();
    this.sea.draw();
  }

  update() {
    const { episodes, episode, stepsLeft, earned, failed, scores } = this.voyage;
    this.sea.describe(
      "World",
      "The arrows show the wind. An island shows its reward once you land.",
      `episode ${episode + 1} of ${episodes.length}`,
    );
    const going = `${failed ? "That action failed. " : ""}Steps left: ${stepsLeft}.`;
    setText(
      this.words,
      `${capital(episodes[episode].name)}. ${stepsLeft ? going : `You earned ${earned.toFixed(1)}.`}`,
    );
    this.buttons.forEach((button) => (button.disabled = !stepsLeft));
    this.next.hidden = stepsLeft > 0;
    setText(this.next, episode + 1 < episodes.length ? "Next episode" : "Start again");
    const line = (score, at) =>
      element(
        "li",
        {},
        `You earned ${score.toFixed(1)}. The optimal policy averages ${episodes[at].optimalValue.toFixed(1)}.`,
      );
    this.log.replaceChildren(...scores.map(line));
  }

  show() {}

  destroy() {
    clearInterval(this.timer);
    this.sea.destroy();
  }
}
