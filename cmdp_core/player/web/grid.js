// Charts side by side.

import { ChartCard } from "./chart.js";
import { element } from "./dom.js";

/**
 * A grid reuses its cards for new charts, so nothing flickers. A `lazy` grid draws only while it is
 * in view.
 */
export class ChartGrid {
  constructor(onClick, lazy = false) {
    this.root = element("div", { className: "cl-root cl-grid" });
    this.onClick = onClick;
    this.cards = [];
    this.away = lazy;
    this.watcher = new IntersectionObserver((changes) => {
      this.away = !changes.at(-1).isIntersecting;
      for (const card of this.cards) Object.assign(card, { away: this.away }).settle();
    });
    if (lazy) this.watcher.observe(this.root);
    this.timer = setInterval(() => this.cards.forEach((card) => card.restyle()), 500);
  }

  show(charts, columns, credit = "") {
    this.root.style.gridTemplateColumns = columns.map((share) => `minmax(0, ${share}fr)`).join(" ");
    while (this.cards.length > charts.length) this.cards.pop().destroy();
    charts.forEach((chart, at) => {
      this.cards[at] ??= new ChartCard(at, this.onClick);
      const card = this.cards[at];
      if (card.root.parentNode !== this.root) this.root.append(card.root);
      Object.assign(card, { credit: chart.stamp || credit, away: this.away });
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
    this.watcher.disconnect();
    this.cards.forEach((card) => card.destroy());
  }
}
