// The student steers the token for a few episodes, knowing as little as the learner will.

import { calm, element, setText } from "./dom.js";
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

class Deck extends PictureCard {
  marks(box, type) {
    const { scene, days, day, walk, known } = this.voyage;
    const state = {
      vector: days[day].vector,
      rewards: known.map((reward) => reward || null),
      token: true,
      trajectory: walk,
      share: this.share,
    };
    return sceneMarks(scene, box, type, state);
  }

  rows() {
    const { scene, walk } = this.voyage;
    return walk.actions.map((action, at) => ({
      step: at + 1,
      state: scene.names[walk.places[at]],
      action: scene.actions[action],
    }));
  }
}

export class Helm {
  constructor(data) {
    this.voyage = new Voyage(data);
    this.deck = Object.assign(new Deck("world"), {
      voyage: this.voyage,
      share: 1,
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
    this.next = element("button", { className: "cl-primary", onclick: () => this.nextDay() });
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
    this.root = element("div", { className: "cl-root cl-helm" }, this.deck.root, side);
    listenToKeys(
      { ...keys, " ": () => this.voyage.left || this.nextDay() },
      () => this.root.offsetParent !== null,
    );
    this.timer = setInterval(() => this.deck.restyle(), 500);
    this.update();
  }

  steer(action) {
    const { voyage, deck } = this;
    const [from, began] = [voyage.walk.actions.length, performance.now()];
    if (!voyage.left) return;
    voyage.steer(action);
    const steps = voyage.walk.actions.length;
    const glide = (now) => {
      const done = calm() ? 1 : Math.max(0, Math.min(1, (now - began) / STEP_TIME));
      if (voyage.walk.actions.length !== steps) return;
      deck.share = done < 1 ? (from + done) / steps : 1;
      deck.draw();
      if (done < 1) requestAnimationFrame(glide);
    };
    requestAnimationFrame(glide);
    this.update();
  }

  nextDay() {
    this.voyage.nextDay();
    this.update();
    this.deck.draw();
  }

  update() {
    const { days, day, left, earned, failed, scores } = this.voyage;
    this.deck.describe(
      "World",
      "The arrows show the wind. An island tells what it pays once you land.",
      `episode ${day + 1} of ${days.length}`,
    );
    const going = `${failed ? "That move failed. " : ""}Steps left: ${left}.`;
    setText(
      this.words,
      `${capital(days[day].name)}. ${left ? going : `You earned ${earned.toFixed(1)}.`}`,
    );
    this.buttons.forEach((button) => (button.disabled = !left));
    this.next.hidden = left > 0;
    setText(this.next, day + 1 < days.length ? "Next episode" : "Start again");
    const line = (score, at) =>
      element(
        "li",
        {},
        `You earned ${score.toFixed(1)}. The best policy averages ${days[at].best.toFixed(1)}.`,
      );
    this.log.replaceChildren(...scores.map(line));
  }

  show() {}

  destroy() {
    clearInterval(this.timer);
    this.deck.destroy();
  }
}
