// An algorithm's box, one line at a time, beside what that line computed. `boxes/trace.py` describes
// a trace.

import { unpack } from "./buffer.js";
import { PRINT_THEME } from "./card.js";
import { element, setText } from "./dom.js";
import { figureMarks, placeWords, stepSlide } from "./figures.js";
import { listenToKeys } from "./keys.js";
import { svgOf } from "./marks.js";
import { fillCanvas, PictureCard } from "./picture.js";
import { placeAt } from "./scene.js";
import { nearestStep, otherTurns, stepOver } from "./stepping.js";
import { capital, integer } from "./words.js";

/** Text with its Unicode subscripts as elements, since many fonts lack those letters. */
export function withSubscripts(text) {
  const part = (piece, at) => (at % 2 ? element("sub", {}, piece.normalize("NFKD")) : piece);
  return text.split(/([ᵢᵣ₀-ₜ]+)/).map(part);
}

function lineItem({ number, indent, text, formula }, onclick) {
  const words = element("span", { style: `padding-left: ${indent}em` }, ...withSubscripts(text));
  if (formula) {
    words.append(element("span", { className: "cl-formula" }, ...withSubscripts(formula)));
  }
  return element("li", { onclick }, element("span", { className: "cl-number" }, number), words);
}

function equationRow({ name, formula, numbers, result }) {
  const parts = [name, formula, numbers].filter(Boolean).map((part) => `${part} = `);
  const spans = parts.map((part) => element("span", {}, ...withSubscripts(part)));
  return element("div", { className: "cl-equation" }, ...spans, element("b", {}, result));
}

function smallTable({ head, rows, stressed }) {
  const row = (tag, cells, className = "") =>
    element("tr", { className }, ...cells.map((cell) => element(tag, {}, cell)));
  const body = rows.map((cells, at) => row("td", cells, at === stressed ? "cl-stressed" : ""));
  return element("table", {}, row("th", head), ...body);
}

/** What the present line computed: its pictures, its words and one cell's arithmetic. */
class StepCard extends PictureCard {
  constructor() {
    super("step", "This line");
    this.arithmetic = element("div", { className: "cl-arithmetic" });
    this.root.append(this.arithmetic);
  }

  show(trace, step) {
    Object.assign(this, { trace, step, ready: true, credit: trace.credit });
    this.describe(step.title, step.words);
    this.caption.replaceChildren(...withSubscripts(step.words));
    this.arithmetic.replaceChildren(
      step.about ? element("div", { className: "cl-about" }, capital(step.about)) : "",
      step.table ? smallTable(step.table) : "",
      ...step.equations.map(equationRow),
    );
    this.draw();
  }

  marks(box, type) {
    const { marks, worlds } = figureMarks(
      this.trace,
      this.step,
      box,
      Math.min(type, box.width / 42 + 3),
    );
    this.worlds = worlds;
    return marks;
  }

  at(x, y) {
    for (const { picture, box } of this.worlds) {
      const index = placeAt(this.trace.scene, box, x, y);
      if (index === null) continue;
      const invitation = this.onPick ? " Click for its arithmetic." : "";
      return { index, words: capital(placeWords(this.trace, picture, index)) + invitation };
    }
    return null;
  }

  rows() {
    const { scene, map } = this.trace;
    return this.step.pictures
      .filter(({ values }) => values)
      .flatMap((picture) =>
        [...unpack(picture.values)].map((value, at) => ({
          picture: picture.title,
          where: (picture.map ? map : scene).names[at],
          value,
        })),
      );
  }

  async image(format) {
    const { marks, width, height } = stepSlide(this.trace, this.step);
    if (format === "svg") {
      return new Blob([svgOf(marks, width, height, PRINT_THEME)], { type: "image/svg+xml" });
    }
    const canvas = element("canvas");
    fillCanvas(canvas, marks, { width, height }, 2, PRINT_THEME);
    return new Promise((resolve) => canvas.toBlob(resolve));
  }
}

export class BoxView {
  /**
   * `onMove` is told each new `position`. With `onChoose`, the viewer can choose the `place` and the
   * `action` whose arithmetic is shown.
   */
  constructor({ onMove, onChoose }) {
    this.onMove = onMove;
    const button = (text, key, onclick) =>
      element("button", { onclick, title: `Key: ${key}` }, text);
    this.back = button("Back", "←", () => this.go(this.at - 1));
    this.next = button("Next", "→", () => this.go(this.at + 1));
    this.next.className = "cl-primary";
    this.skip = button("Skip loop", "↓", () => this.over(1));
    this.turn = element("input", { type: "range", min: 0 });
    this.turn.oninput = () => this.go(this.loop.turns[this.turn.value]);
    this.turnName = element("output");
    this.turns = element("label", { className: "cl-turns" }, this.turnName, this.turn);
    this.where = element("span", { className: "cl-where" });
    const bar = [this.back, this.next, this.skip, this.turns, this.where];

    this.source = element("span", { className: "cl-note" });
    this.lines = element("ol");
    this.notes = element("figcaption");
    this.box = element(
      "figure",
      { className: "cl-card cl-pseudocode" },
      element("header", {}, element("span", { className: "cl-title" }, "Algorithm"), this.source),
      this.lines,
      this.notes,
    );
    this.box.setAttribute("role", "figure");
    this.card = new StepCard();
    if (onChoose) {
      this.card.onPick = (place) => place !== null && onChoose({ place, action: -1 });
      this.actions = this.card.menu.addChoice("Action", (at) => onChoose({ action: Number(at) }));
    }
    this.root = element(
      "div",
      { className: "cl-root cl-box" },
      element("div", { className: "cl-bar cl-transport" }, ...bar),
      this.box,
      this.card.root,
    );
    const keys = {
      ArrowRight: () => this.go(this.at + 1),
      ArrowLeft: () => this.go(this.at - 1),
      ArrowDown: () => this.over(1),
      ArrowUp: () => this.over(-1),
    };
    listenToKeys(keys, () => this.root.isConnected && !this.root.hidden);
    this.timer = setInterval(() => this.card.restyle(), 500);
  }

  /** The present line and the turns of its loops, as a link holds them. */
  get position() {
    const { line, turns } = this.trace.steps[this.at];
    return { line, ...turns };
  }

  /** Shows a trace at a position. With none, the same box stays where it is. */
  show(trace, position) {
    const sameBox = this.trace?.title === trace.title;
    const lastRound = sameBox && this.loop.turns.at(-1) === this.at && this.loop.name === "round";
    position ??= sameBox ? { ...this.position, ...(lastRound && { round: 0 }) } : {};
    this.trace = trace;
    const { steps, lines, opening, context } = trace;
    const toLine = (line) => this.go(nearestStep(steps, { ...this.position, line }));
    this.items = lines.map((line) => lineItem(line, () => toLine(line.name)));
    lines.forEach(({ name }, at) => {
      this.items[at].classList.toggle("cl-idle", !steps.some(({ line }) => line === name));
    });
    this.lines.replaceChildren(...this.items);
    this.box.setAttribute("aria-label", `Algorithm: ${trace.title}`);
    setText(this.source, `${trace.title} · ${trace.source}`);
    this.notes.replaceChildren(...withSubscripts(trace.key), " ", element("b", {}, trace.notes));
    setText(this.where, `Episode ${integer(trace.episode)} · ${context.name}`);
    this.actions?.set([...trace.scene.actions.entries()], trace.action);
    const found = [position, opening];
    this.draw(found.map((one) => nearestStep(steps, one)).find((at) => at >= 0) ?? 0);
  }

  over(by) {
    this.go(stepOver(this.trace.steps, this.at, by));
  }

  go(at) {
    if (!this.trace.steps[at]) return;
    this.draw(at);
    this.onMove(this.position);
  }

  draw(at) {
    const { steps, lines } = this.trace;
    const step = steps[(this.at = at)];
    this.items.forEach((item, index) => {
      item.ariaCurrent = lines[index].name === step.line ? "step" : null;
    });
    // In a low window the box scrolls, and the page must not.
    const { offsetTop } = this.lines.querySelector("[aria-current]");
    this.lines.scrollTop = offsetTop - this.lines.clientHeight / 2;
    this.back.disabled = at === 0;
    this.next.disabled = at === steps.length - 1;
    this.skip.disabled = stepOver(steps, at, 1) <= at + 1;
    const { name, turns } = (this.loop = otherTurns(steps, at));
    this.turns.hidden = turns.length < 2;
    Object.assign(this.turn, { max: turns.length - 1, value: turns.indexOf(at) });
    if (name) {
      this.turn.ariaLabel = capital(name);
      setText(this.turnName, `${name === "round" ? "round k" : "step h"} = ${step.turns[name]}`);
    }
    this.card.show(this.trace, step);
    this.root.dataset.draws = Number(this.root.dataset.draws ?? 0) + 1; // which a benchmark watches
  }

  destroy() {
    clearInterval(this.timer);
    this.card.destroy();
  }
}
