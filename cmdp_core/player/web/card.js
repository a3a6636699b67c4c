// The frame of every chart and panel: a title, a menu, a picture and a line on how to read it.

import { csvOf } from "./csv.js";
import { download, element, setText, themeOf } from "./dom.js";
import { Menu } from "./menu.js";

export const PRINT_THEME = { dark: false, family: "Arial, sans-serif", size: 13 };

/** A subclass defines `draw()`, `rows()` and `image(format)`. */
export class Card {
  /** A card with a `name` is one of the player's panels, whose menu has more than Save. */
  constructor(id, plot, name) {
    this.title = element("span", { className: "cl-title" });
    this.note = element("span", { className: "cl-note" });
    this.tools = element("span", { className: "cl-tools" });
    this.frame = element("div", { className: "cl-frame" }, plot);
    this.caption = element("figcaption");
    this.menu = name ? new Menu("⋯", `Menu of ${name}`) : new Menu("Save", "Save this chart");
    const formats = ["svg", "png", "csv"].map((format) =>
      element("button", { onclick: () => this.save(format) }, format.toUpperCase()),
    );
    this.menu.add(
      element("div", { className: "cl-foot" }, name ? element("span", {}, "Save") : "", ...formats),
    );
    const head = element("header", {}, this.title, this.note, this.tools, this.menu.root);
    this.root = element(
      "figure",
      { className: "cl-card", "data-chart": id },
      head,
      this.frame,
      this.caption,
    );
    this.root.setAttribute("role", "figure");

    this.plot = plot;
    this.name = name;
    this.size = null;
    this.credit = "";
    if (name) this.describe(name, "");
    this.observer = new ResizeObserver(([{ contentRect }]) => {
      const width = Math.floor(contentRect.width);
      const height = Math.floor(contentRect.height);
      if (width < 40 || height < 30) return;
      this.size = { width, height };
      this.restyle(true);
    });
    this.observer.observe(this.frame);
  }

  describe(title, caption, note = "") {
    if (title !== this.title.textContent || caption !== this.caption.textContent) {
      this.root.setAttribute("aria-label", `${title}. ${caption}`);
    }
    setText(this.title, title);
    setText(this.caption, caption);
    setText(this.note, note);
  }

  /** Redraws if the page's theme or type size has changed. */
  restyle(anyway = false) {
    if (!this.root.isConnected) return;
    const theme = themeOf(this.root);
    if (!anyway && JSON.stringify(theme) === JSON.stringify(this.theme)) return;
    this.theme = theme;
    this.draw();
  }

  /** Saves the card as a file. Pictures are dark on white, and say which settings they show. */
  async save(format) {
    this.menu.close();
    const csv = () => new Blob(["\ufeff", csvOf(this.rows(), this.credit)], { type: "text/csv" });
    download(this.title.textContent, format, format === "csv" ? csv() : await this.image(format));
  }

  destroy() {
    this.observer.disconnect();
    this.root.remove();
  }
}
