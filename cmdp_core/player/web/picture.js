// A card whose picture is a list of marks on a canvas.

import { typeFor } from "./arrange.js";
import { Card, PRINT_THEME } from "./card.js";
import { element } from "./dom.js";
import { paintMarks, svgOf } from "./marks.js";
import { wrapped } from "./words.js";

const PRINTED = { x: 16, y: 48, width: 800, height: 400 }; // the box of a picture in a saved file

export function fillCanvas(canvas, marks, { width, height }, ratio, theme) {
  const pixels = [width, height].map((length) => Math.round(length * ratio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) {
    [canvas.width, canvas.height] = pixels;
  }
  const pen = canvas.getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  paintMarks(pen, marks, theme);
}

/**
 * A subclass defines `marks(box, type)` and `rows()`, and sets `ready` and its `subject`.
 *
 * For hovers and clicks it defines `at(x, y)`, which gives `words` and any `index` for `onPick`.
 * While `onScreen` is set, `marks` is drawing the canvas, and may note where things lie.
 */
export class PictureCard extends Card {
  constructor(id, name) {
    super(id, element("canvas", { className: "cl-canvas" }), name);
    this.tip = element("div", { className: "cl-tip", hidden: true });
    this.frame.append(this.tip);
    this.plot.addEventListener("pointermove", (event) => this.hover(event));
    this.plot.addEventListener("pointerleave", () => (this.tip.hidden = true));
    this.plot.addEventListener("click", (event) => this.onPick?.(this.under(event)?.index ?? null));
  }

  under({ offsetX, offsetY }) {
    return this.ready && this.size ? this.at?.(offsetX, offsetY) : null;
  }

  hover(event) {
    const found = this.under(event);
    this.tip.hidden = !found || event.pointerType === "touch";
    this.plot.style.cursor = found && this.onPick ? "pointer" : "";
    this.tip.textContent = found?.words ?? "";
    this.tip.style.top = `${event.offsetY + (event.offsetY > 60 ? -48 : 20)}px`;
  }

  draw() {
    if (!this.ready || !this.size || !this.theme || this.root.hidden) return;
    this.onScreen = true;
    const marks = this.marks({ x: 0, y: 0, ...this.size }, typeFor(this.size));
    this.onScreen = false;
    fillCanvas(this.plot, marks, this.size, devicePixelRatio, this.theme);
  }

  async image(format) {
    const { x } = PRINTED;
    const lines = [this.caption.textContent, this.credit].flatMap((text) => wrapped(text, 145));
    const foot = PRINTED.y + PRINTED.height + 18;
    const width = PRINTED.width + 2 * x;
    const height = foot + 4 + 15 * lines.length;
    const marks = [
      { rect: [0, 0, width, height], fill: "paper" },
      {
        text: `${this.title.textContent}: ${this.subject}`,
        x,
        y: 24,
        size: 18,
        bold: true,
        anchor: "start",
      },
      ...this.marks(PRINTED, 18),
      ...lines.map((text, at) => ({ text, x, y: foot + 15 * at, size: 11, anchor: "start" })),
    ];
    if (format === "svg") {
      return new Blob([svgOf(marks, width, height, PRINT_THEME)], { type: "image/svg+xml" });
    }
    const canvas = element("canvas");
    fillCanvas(canvas, marks, { width, height }, 2, PRINT_THEME);
    return new Promise((resolve) => canvas.toBlob(resolve));
  }
}
