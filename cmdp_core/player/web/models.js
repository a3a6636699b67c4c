// The three model types side by side. `boxes/models.py` describes the data.

import { element, setText } from "./dom.js";
import { powerScale } from "./legend.js";
import { cellAt, mapMarks } from "./map.js";
import { PictureCard } from "./picture.js";
import { shortNumber } from "./words.js";

const FACTS = { assumes: "Assumes", fits: "Fits", counts: "Counts", costs: "An episode" };

function meanWhere(values, served, wanted) {
  const chosen = values.filter((_, at) => served[at] === wanted);
  return chosen.reduce((sum, value) => sum + value, 0) / chosen.length;
}

/** One model type: its bonus as a map, on which contexts can be painted, and what defines it. */
class ModelCard extends PictureCard {
  constructor(view) {
    super("model", "Bonus over contexts");
    this.view = view;
    this.facts = element("dl");
    this.root.append(this.facts);
    if (!view.onServe) return;
    this.plot.classList.add("cl-paintable");
    this.plot.onpointerdown = (event) => {
      this.plot.setPointerCapture(event.pointerId);
      view.paint(this.under(event)?.index, true);
    };
    this.plot.onpointermove = (event) => view.paint(this.under(event)?.index, false);
    this.plot.onpointerup = this.plot.onpointercancel = () => view.finishPainting();
  }

  show(column, values, scale) {
    const { served, credit, played, where } = this.view.data;
    Object.assign(this, { column, values, scale, credit, ready: Boolean(values) });
    this.subject = `bonus ${where}, after ${played} episodes`;
    const means = values
      ? [true, false].map((wanted) => meanWhere(values, served, wanted))
      : [NaN, NaN];
    const elsewhere = Number.isNaN(means[1]) ? "" : `, ${shortNumber(means[1])} elsewhere`;
    const caption = column.refusal ?? `${shortNumber(means[0])} where served${elsewhere}`;
    this.describe(column.title, caption);
    this.root.setAttribute("aria-label", `Bonus over contexts: ${column.title}. ${caption}`);
    const facts = { ...column, fits: `${column.fits} ${column.departure ?? ""}` };
    this.facts.replaceChildren(
      ...Object.entries(FACTS)
        .filter(([key]) => facts[key])
        .map(([key, name]) =>
          element("div", {}, element("dt", {}, name), " ", element("dd", {}, facts[key])),
        ),
    );
    this.plot.hidden = !values;
    this.draw();
  }

  marks(box, type) {
    const { map } = this.view.data;
    const dots = map.cells
      .filter((_, at) => this.view.painted[at])
      .map(([x, y, width, height]) => [x + width / 2, y + height / 2]);
    const looks = this.values.map((value) => ({ fill: this.scale.colour(value) }));
    const picture = { title: "Bonus over contexts", looks };
    const { marks, boxes } = mapMarks(map, [picture], { scale: this.scale }, box, type);
    const [{ x, y, width, height }] = boxes;
    if (this.onScreen) [this.box] = boxes;
    const dot = ([across, up]) => ({
      circle: [x + across * width, y + (1 - up) * height, type / 5],
      fill: "ink",
      stroke: "paper",
    });
    return [...marks, ...dots.map(dot)];
  }

  at(x, y) {
    const { map } = this.view.data;
    const index = cellAt(map, this.box, x, y);
    if (index === null) return null;
    return { index, words: `${map.names[index]}: ${shortNumber(this.values[index])}` };
  }

  rows() {
    const { map, served } = this.view.data;
    return this.values.map((bonus, at) => ({ context: map.names[at], served: served[at], bonus }));
  }
}

export class ModelsView {
  /** `onPreset` gets a preset's name. With `onServe`, the viewer can also paint contexts. */
  constructor({ onPreset, onServe }) {
    Object.assign(this, { onPreset, onServe });
    this.presets = element("span", { className: "cl-bar", role: "group" });
    this.action = element("select", { "aria-label": "Action", onchange: () => this.draw() });
    this.words = element("p");
    this.cards = [0, 1, 2].map(() => new ModelCard(this));
    const bar = element(
      "div",
      { className: "cl-bar" },
      "Serve",
      this.presets,
      element("label", {}, "Bonus of", this.action),
    );
    const cards = this.cards.map(({ root }) => root);
    this.root = element("div", { className: "cl-root cl-models" }, bar, this.words, ...cards);
    this.timer = setInterval(() => this.cards.forEach((card) => card.restyle()), 500);
  }

  show(data) {
    this.data = data;
    this.painted = [...data.served];
    const preset = ([name, label]) =>
      element(
        "button",
        { onclick: () => this.onPreset(name), "aria-pressed": name === data.preset },
        label,
      );
    this.presets.replaceChildren(...Object.entries(data.presets).map(preset));
    const names = ["the most familiar action", ...data.actions.map((name) => `“${name}”`)];
    const chosen = Math.max(0, this.action.selectedIndex);
    this.action.replaceChildren(...names.map((name) => element("option", {}, name)));
    this.action.selectedIndex = chosen < names.length ? chosen : 0;
    const painting = this.onServe ? " Drag on a map to serve others." : "";
    setText(
      this.words,
      `Each has played ${data.played} episodes in the dotted contexts only. The maps show the ` +
        `bonus that is left ${data.where}, on one scale, with its means below.${painting} ${data.notes}`,
    );
    this.draw();
  }

  draw() {
    const { columns } = this.data;
    const values = columns.map(({ bonus }) => bonus?.[this.action.selectedIndex]);
    const scale = powerScale("violet", Math.max(...values.flat().filter(Boolean), 1e-9), 0.5);
    this.cards.forEach((card, at) => card.show(columns[at], values[at], scale));
  }

  /** A stroke serves the contexts that it crosses or, if it `begins` on a served one, withdraws them. */
  paint(index, begins) {
    if (index === undefined) return;
    if (begins) this.brush = { serves: !this.painted[index] };
    if (!this.brush) return;
    this.painted[index] = this.brush.serves;
    this.cards.forEach((card) => card.draw());
  }

  finishPainting() {
    if (!this.brush) return;
    this.brush = null;
    if (this.painted.includes(true)) this.onServe(this.painted.map(Number).join(""));
    else this.show(this.data);
  }

  destroy() {
    clearInterval(this.timer);
    this.cards.forEach((card) => card.destroy());
  }
}
