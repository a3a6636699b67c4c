// The player's panels, which of them are in view, and the sentence above them.

import { BonusPanel } from "./bonus.js";
import { element, keepHeight, setText } from "./dom.js";
import { PANELS } from "./look.js";
import { OccupancyPanel } from "./occupancy.js";
import { PanelOptions } from "./options.js";
import { PolicyPanel } from "./policy.js";
import { RegretPanel } from "./regret.js";
import { WhyPanel } from "./why.js";

const IN_A_SMALL_FRAME = ["occupancy", "regret"];

export class Stage {
  constructor(player) {
    const occupancy = new OccupancyPanel();
    const policy = new PolicyPanel();
    const why = new WhyPanel(() => player.changeLook({ why: false }));
    this.player = player;
    this.cards = { occupancy, policy, regret: new RegretPanel(), bonus: new BonusPanel(), why };
    this.options = new PanelOptions(player, this.cards);
    occupancy.onPick = (place) => place !== null && this.askWhy(place);
    policy.onPick = (context) =>
      context !== null && player.choose(context === player.context ? -1 : context);
    policy.onPaint = (pattern) => player.paint(pattern);
    policy.onChange = () => player.set({});

    this.sentence = element("span", { className: "cl-sentence" });
    this.status = element("span", { className: "cl-status" });
    const release = () => player.choose(-1);
    this.release = element("button", { hidden: true, onclick: release }, "Follow the episodes");
    this.words = element(
      "div",
      { className: "cl-words" },
      element("div", { role: "status" }, this.sentence, " ", this.status),
      this.release,
    );
    keepHeight(this.words);
    this.root = element(
      "div",
      { className: "cl-stage" },
      ...Object.values(this.cards).map(({ root }) => root),
    );
  }

  load(runs) {
    const { occupancy, policy, regret, bonus } = this.cards;
    occupancy.load(runs);
    policy.load(runs);
    for (const card of [regret, bonus]) if (card.zoom) card.setZoom(null);
    for (const card of Object.values(this.cards)) {
      card.credit = runs.map(({ credit }) => credit).join(". Against ");
    }
  }

  /** The names of the panels that the viewer has chosen. Only a presentation leaves some out. */
  get chosen() {
    const { look, presenting, small } = this.player;
    if (presenting && look.panels.length) return look.panels;
    return small ? IN_A_SMALL_FRAME : Object.keys(PANELS);
  }

  /** Shows the chosen panels. Why takes the place of the second, or stands beside a lone one. */
  arrange() {
    const { look, context } = this.player;
    const names = [...this.chosen];
    if (look.why) names[names[1] === "occupancy" ? 0 : 1] = "why";
    for (const [name, { root }] of Object.entries(this.cards)) {
      root.hidden = !names.includes(name);
      root.style.order = names.indexOf(name);
    }
    this.root.dataset.panels = names.length;
    this.release.hidden = context < 0;
    this.options.update();
    if (this.cards.policy.fish && this.options.paint.hidden) this.cards.policy.setBrush(false);
  }

  /** Whether a view needs the learner's estimate in every context. */
  get needsEstimates() {
    const { look } = this.player;
    return look.policy === "estimate" || look.regret === "error" || Boolean(this.cards.policy.fish);
  }

  /** Whether the learners of a race each meet their own context, as a hostile order has it. */
  get apart() {
    const { runs, context } = this.player;
    return runs.length > 1 && runs[0].hostile && context < 0;
  }

  /** Pauses at the episode that Occupancy holds, and opens Why for a place. */
  askWhy(place) {
    const { player, cards } = this;
    cards.occupancy.chosen = place;
    player.seek(player.playing ? cards.occupancy.frames[0].episode : player.episode);
    player.changeLook({ why: true });
  }

  /** `frames` has one for each run. `motion` says how Occupancy takes them. */
  show(frames, now, motion) {
    const { runs, buffers, previous, look, options, diagnosed } = this.player;
    const { occupancy, policy, regret, bonus, why } = this.cards;
    const { episode } = frames[0];
    const { hideTruth } = options;
    occupancy.show(frames, now, motion, { look, hideTruth, apart: this.apart });
    const { frames: held, asTables } = occupancy;

    const maps = buffers.map((buffer) => buffer.map(episode, this.needsEstimates));
    const rare = buffers.some((buffer) => buffer.rare);
    if (maps.every(Boolean)) policy.show({ maps, held, episode, look, hideTruth, rare });
    const luck = look.luck && this.player.luck;
    const diagnosis = diagnosed && buffers[0].diagnosis;
    if (!regret.root.hidden) {
      regret.show({ buffers, frames, look, previous, luck: luck || null, diagnosis });
    }
    if (!bonus.root.hidden) bonus.show({ buffers, frames, look, previous, held, asTables });
    const place = occupancy.chosen ?? runs[0].scene.firstChoice;
    if (!why.root.hidden) why.show(runs[0], held[0], place, runs.length > 1 && runs[0].title);
    this.say(this.sentenceOf(held), this.player.playing ? "" : held[0].status);
  }

  /** The context and what each learner does in it. */
  sentenceOf(frames) {
    const { runs, context } = this.player;
    if (this.apart) {
      const line = ({ name, sentence }, side) => `${runs[side].title} meets ${name}. ${sentence}`;
      return frames.map(line).join("\n");
    }
    const several = runs[0].contexts.length > 1;
    const lead = several ? `${context < 0 ? "Context" : "Suppose"}: ${frames[0].name}. ` : "";
    if (frames.length === 1) return lead + frames[0].sentence;
    return lead + frames.map(({ sentence }, side) => `${runs[side].title}: ${sentence}`).join("\n");
  }

  say(sentence, status) {
    setText(this.sentence, sentence);
    setText(this.status, status);
    this.sentence.parentNode.setAttribute("aria-live", this.player.playing ? "off" : "polite");
  }

  /** Moves on to the time `now`, and says whether any picture moved. */
  animate(now) {
    return this.cards.occupancy.animate(now);
  }

  restyle() {
    for (const card of Object.values(this.cards)) card.restyle();
  }
}
