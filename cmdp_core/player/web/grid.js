// Still charts side by side.

import { ChartCard } from "./chart.js";
import { element } from "./dom.js";

/** Showing new ones reuses the cards, so nothing flickers. */
export class ChartGrid {
  constructor(onClick) {
    this.root = element("div", { className: "cl-root cl-grid" });
    Object.assign(this, { onClick, cards: [] });
    this.timer = setInterval(() => this.cards.forEach((card) => card.restyle()), 500);
  }

  show(charts, columns, credit = "") {
    this.root.style.gridTemplateColumns = columns.map((share) => `minmax(0, ${share}fr)`).join(" ");
    while (this.cards.length > charts.length) this.cards.pop().destroy();
    charts.forEach((chart, at) => {
      this.cards[at] ??= new ChartCard(at, this.onClick);
      const card = this.cards[at];
      if (card.root.parentNode !== this.root) this.root.append(card.root);
      card.credit = credit;
      const text = JSON.stringify(chart);
      if (text === card.shown) return;
      const axes = JSON.stringify([chart.figure.layout.xaxis, chart.figure.layout.yaxis]);
      if (axes !== card.axes) card.resetZoom(false);
      Object.assign(card, { shown: text, axes });
      card.frame.style.height = `${chart.height}px`;
      card.describe(chart.title, chart.caption);
      card.draw(chart.figure);
    });
  }

  destroy() {
    clearInterval(this.timer);
    this.cards.forEach((card) => card.destroy());
  }
}
