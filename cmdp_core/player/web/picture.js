// A card whose picture is a list of marks on a canvas.

import { Card, PRINT_THEME } from "./card.js";
import { element } from "./dom.js";
import { paintMarks, svgOf } from "./marks.js";
import { wrapped } from "./words.js";

function fill(canvas, marks, { width, height }, ratio, theme) {
  const pixels = [width, height].map((length) => Math.round(length * ratio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const pen = canvas.getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  paintMarks(pen, marks, theme);
}

/** A subclass defines `marks(box, type)`, `rows()` and, for hovers and clicks, `at(x, y)`. */
export class PictureCard extends Card {
  constructor(id) {
    super(id, element("canvas", { className: "cl-canvas" }));
    this.tip = element("div", { className: "cl-tip", hidden: true });
    this.frame.append(this.tip);
    this.plot.addEventListener("pointermove", (event) => this.hover(event));
    this.plot.addEventListener("pointerleave", () => (this.tip.hidden = true));
    this.plot.addEventListener("click", (event) => this.onPick?.(this.under(event)?.index ?? null));
    this.printed = { width: 720, height: 560 };
  }

  get box() {
    return { x: 0, y: 0, ...this.size };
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
    fill(this.plot, this.marks(this.box, this.theme.size), this.size, devicePixelRatio, this.theme);
  }

  async image(format) {
    const { width } = this.printed;
    const lines = [this.caption.textContent, this.credit].flatMap((text) => wrapped(text, 125));
    const top = 44 + this.printed.height;
    const height = top + 22 + 15 * lines.length;
    const marks = [
      { rect: [0, 0, width, height], fill: "paper" },
      { text: `${this.title.textContent}: ${this.subject}`, x: 16, y: 22, size: 16, bold: true, anchor: "start" },
      ...this.marks({ x: 16, y: 44, width: width - 32, height: this.printed.height }, 15),
      ...lines.map((text, at) => ({ text, x: 16, y: top + 18 + 15 * at, size: 11, anchor: "start" })),
    ];
    if (format === "svg") return new Blob([svgOf(marks, width, height, PRINT_THEME)], { type: "image/svg+xml" });
    const canvas = element("canvas");
    fill(canvas, marks, { width, height }, 2, PRINT_THEME);
    return new Promise((resolve) => canvas.toBlob(resolve));
  }
}
