// The player's panels, and which of them are in view.

import { Contexts } from "./contexts.js";
import { element, keepHeight, picker, setOptions, setText } from "./dom.js";
import { MAP_VIEWS } from "./map.js";
import { Panel } from "./panel.js";
import { RIVAL } from "./views.js";
import { Verdict } from "./verdict.js";
import { Why } from "./why.js";
import { capital, integer } from "./words.js";
import { SHADES, World } from "./world.js";

const LAYOUTS = {
  pictures: ["world", "why", "contexts", "regret", "decay"],
  race: ["world", "contexts", "regret", "rival-world", "rival-contexts", "decay"],
  heat: ["regret", "decay", "current", "optimal", "bonus"],
};
// What a lecturer can present, in the order of `look.left` and `look.right`.
const PRESENTED = [
  ["world", "World"], ["contexts", "Contexts"], ["regret", "Regret"], ["decay", "Bonus"], ["why", "Why"], ["", "nothing"],
  ["rival-world", "Rival's World"], ["rival-contexts", "Rival's Contexts"],
];
export const presentable = (runs) => PRESENTED.slice(0, runs.length > 1 ? undefined : 6);
const SETTLE = 400; // milliseconds without a new frame, after which Plotly redraws in full

export class Stage {
  constructor(player) {
    const cards = { world: new World("world"), contexts: new Contexts("contexts"), why: new Why("why") };
    Object.assign(cards, { "rival-world": new World("rival-world", RIVAL), "rival-contexts": new Contexts("rival-contexts") });
    this.charts = LAYOUTS.heat.map((id) => (cards[id] = new Panel(id)));
    Object.assign(this, { player, cards, pickers: {} });
    this.sides = [[cards.world, cards.contexts], [cards["rival-world"], cards["rival-contexts"]]];
    for (const [world, contexts] of this.sides) {
      world.onPick = (place) => this.ask(place);
      contexts.onPick = (context) => context !== null && player.choose(context === player.context ? -1 : context);
    }
    cards.contexts.onPaint = (pattern) => player.paint(pattern);
    cards.contexts.onChange = () => player.set({});

    const pick = (name, label) => (this.pickers[name] = picker(label, (at) => player.set({ look: { ...player.look, [name]: at } })));
    const labelled = (text, select) => element("label", {}, text, select);
    this.context = picker("Context", (context) => player.choose(context));
    cards.world.tools.append(pick("shade", "Shading of the world"));
    cards.contexts.tools.append(pick("map", "View of the contexts"));
    const turn = () => player.set({ look: { ...player.look, luck: 1 - player.look.luck } });
    this.luck = element("button", { onclick: turn, title: "Put other seeds behind the curve" }, "Was it luck?");
    cards.regret.tools.append(this.luck, pick("regret", "View of regret"));
    cards.bonus.tools.append(pick("bonus", "View of bonus"));
    this.heatBar = element("div", { className: "cl-bar" }, labelled("Show", pick("show", "Show")), labelled("Action", pick("slice", "Action")));
    this.panelPickers = [pick("heat", "Panels"), pick("left", "Left panel"), pick("right", "Right panel")];
    this.sentence = element("span", { className: "cl-sentence" });
    this.status = element("span", { className: "cl-status" });
    this.words = element("div", { className: "cl-words", role: "status" }, this.sentence, " ", this.status);
    [this.words, cards.regret.legend].forEach(keepHeight);
    this.verdict = new Verdict(() => player.advise());
    const order = [...new Set(Object.values(LAYOUTS).flat())];
    this.root = element("div", { className: "cl-stage" }, ...order.map((id) => cards[id].root));
  }

  load(runs) {
    const waiting = (this.waiting = {});
    requestAnimationFrame(() =>
      setTimeout(() => {
        if (this.waiting !== waiting) return;
        this.waiting = null;
        waiting.draw?.();
      }),
    );
    runs.forEach((run, side) => this.sides[side].forEach((card) => card.load(run)));
    for (const chart of this.charts) {
      chart.credit = runs.map((run) => run.credit).join(". Against ");
      chart.resetZoom();
    }
  }

  /** Shows the panels that the look asks for, and fills the pickers. */
  arrange() {
    const { runs, look, options, track, buffers, presenting } = this.player;
    const [[run], choices] = [runs, presentable(runs)];
    const layout = presenting ? "present" : track.heat ? "heat" : runs.length > 1 ? "race" : "pictures";
    const ids = LAYOUTS[layout] ?? [...new Set([look.left, look.right].map((at) => choices[at]?.[0]).filter(Boolean))];
    for (const [id, card] of Object.entries(this.cards)) {
      card.root.hidden = !ids.includes(id);
      card.root.style.gridArea = presenting ? "" : id;
      card.root.style.order = ids.indexOf(id);
    }
    this.root.dataset.layout = layout;
    this.heatBar.hidden = !track.heat;
    this.panelPickers.forEach((select, at) => (select.hidden = presenting === (at === 0)));
    const { contexts } = this.cards;
    contexts.brush.hidden = !(run.paintable && options.painting) || options.hideTruth; // painting shows the truth
    if (contexts.brush.hidden && contexts.bits) return contexts.setPainting(false);
    this.luck.hidden = !this.player.ask || run.panels[0].views[look.regret]?.follow !== "learner.cumulative";
    this.luck.setAttribute("aria-pressed", look.luck === 1);

    const names = (control) => run.panels.find((panel) => panel.control === control).views.map(({ name }) => name);
    const lists = { shade: SHADES, map: MAP_VIEWS, heat: ["Pictures", "Heatmaps"], slice: ["as played", ...run.scene.actions] };
    const [bonus, model] = ["bonus", "model"].map((part) => runs.some(({ has }) => has[part]));
    const needs = { shade: [true, bonus, model], map: [true, true, model] };
    lists.left = lists.right = choices.map(([, name]) => name);
    for (const [name, select] of Object.entries(this.pickers)) {
      const list = lists[name] ?? names(name);
      const offered = list.map((text, at) => [at, text]).filter(([at]) => needs[name]?.[at] !== false);
      if (!offered.some(([at]) => at === look[name])) look[name] = 0;
      setOptions(select, offered, look[name]);
    }
    const held = ([context]) => this.player.ask || buffers[0].has({ ...track, context });
    const own = track.heat ? [] : [[-1, `each episode's own ${run.scene.noun}`]];
    setOptions(this.context, [...own, ...run.contexts.filter(held)], track.context);
    const home = track.heat ? this.heatBar : this.cards.world.legend;
    if (this.context.parentNode !== home) home.prepend(this.context);
  }

  /** Whether a view needs the learner's model in every context. */
  get deep() {
    const { look, runs } = this.player;
    const regret = runs[0].panels[0].views[look.regret];
    return look.map === 2 || Boolean(this.cards.contexts.bits) || Boolean(regret?.follow.startsWith("error."));
  }

  /** A click on a place asks about that place. */
  ask(place) {
    const chosen = place === this.cards.world.chosen ? null : place;
    for (const [world] of this.sides) Object.assign(world, { chosen, moving: true });
    this.player.seek(this.player.playing ? this.cards.world.shown.episode : this.player.episode);
  }

  /** `frames` has one for each run. `motion` says how the World takes them. */
  show(frames, now, motion) {
    const { runs, buffers, previous, look, options, track } = this.player;
    const luck = look.luck ? this.player.luck : null;
    const rival = frames[1] && { buffer: buffers[1], frame: frames[1] };
    const drawCharts = () => {
      for (const { id, control, views, truth } of runs[0].panels) {
        const sources = { buffer: buffers[0], previous, rival, luck, slice: look.slice, hidden: Boolean(truth && options.hideTruth) };
        if (!this.cards[id].root.hidden) this.cards[id].show(views[look[control] ?? 0], frames[0], sources);
      }
      clearTimeout(this.settling);
      this.settling = setTimeout(() => this.charts.forEach((chart) => chart.settle()), SETTLE);
    };
    // New axes take Plotly some frames, so a new run's pictures go on the screen first.
    if (this.waiting && !track.heat) this.waiting.draw = drawCharts;
    else drawCharts();
    if (track.heat) {
      this.say("", frames[0].status);
      return;
    }
    frames.forEach((frame, side) => {
      const [world, contexts] = this.sides[side];
      const racing = frames.length > 1;
      const whose = racing ? `: ${runs[side].title}` : "";
      world.show(frame, now, motion);
      world.restate(`World${whose}`, look.shade);
      const made = buffers[side].map(frame.episode, this.deep);
      if (made) contexts.show(`Contexts${whose || `: each ${runs[0].scene.noun}`}`, made, world.shown, frame.episode, { view: look.map, hidden: options.hideTruth, rare: buffers[side].rare, racing });
    });
    const { shown, chosen } = this.cards.world;
    // While the token walks one episode, the player passes several.
    const lead = track.context < 0 ? `${this.player.playing ? "Replaying episode" : "Episode"} ${integer(shown.episode)}: ${shown.name}.` : `Suppose: ${shown.name}.`;
    this.cards.why.show(runs[0], shown, chosen);
    const said = frames.length > 1 ? this.sides.map(([world], side) => `${runs[side].title}: ${world.shown.sentence}`).join(" ") : shown.sentence;
    this.say(`${capital(lead)} ${said}`, this.player.playing ? "" : shown.status);
  }

  say(sentence, status) {
    setText(this.sentence, sentence);
    setText(this.status, status);
    this.words.setAttribute("aria-live", this.player.playing ? "off" : "polite");
  }

  /** Whether any picture moved. */
  animate(now, elapsed) {
    return this.sides.map(([world]) => world.animate(now, elapsed)).some(Boolean);
  }

  restyle() {
    Object.values(this.cards).forEach((card) => card.restyle());
  }
}
