// One of the player's Plotly panels, with the view that it shows.

import { ChartCard } from "./chart.js";
import { element, setText } from "./dom.js";
import { curvesFigure, fieldFigure } from "./views.js";

export class Panel extends ChartCard {
  constructor(id) {
    super(id);
    this.showLegend = false; // the HTML legend is cheaper to redraw, and shows values
  }

  show(view, frame, sources) {
    // The next run's view is often the same picture.
    const alike = view === this.view || JSON.stringify(view) === JSON.stringify(this.view);
    const draw = (figure) => (alike ? this.advance(figure) : this.draw(figure));
    const { hidden, slice } = sources;
    if (view.name !== this.view?.name) this.resetZoom(false);
    this.root.classList.toggle("cl-hidden", hidden);
    this.describe(view.title, hidden ? "Where would the best policy go?" : view.caption, hidden ? "" : frame[view.note]);
    if (view.series) {
      const { figure, legend } = curvesFigure(view, frame, sources);
      this.showKeys(legend);
      draw(figure);
    } else {
      const content = view.source.map((name) => frame[name].data).join() + slice;
      if (!alike || content !== this.content) draw(fieldFigure(view, frame, slice));
      this.content = content;
    }
    this.view = view;
  }

  showKeys(keys) {
    this.keys = keys;
    if (this.legend.children.length !== keys.length) {
      this.legend.replaceChildren(...keys.map(() => element("span", {}, element("i"), element("span"))));
    }
    keys.forEach(({ text, border }, at) => {
      const [swatch, words] = this.legend.children[at].children;
      swatch.style.borderTop = border;
      setText(words, text);
    });
  }
}
