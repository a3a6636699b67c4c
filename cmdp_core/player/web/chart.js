// One chart with its title, caption and save menu. It redraws in place and keeps the user's zoom.

const PLOTLY_CONFIG = {
  displayModeBar: false,
  doubleClick: false,
  showTips: false,
  typesetMath: false,
  showAxisRangeEntryBoxes: false,
};

function themeOf(node) {
  const style = getComputedStyle(node);
  const [red, green, blue] = style.color.match(/[\d.]+/g)?.map(Number) ?? [0, 0, 0];
  const size = Math.round(parseFloat(style.fontSize) * 0.92) || 13;
  return { dark: red + green + blue > 384, family: style.fontFamily, size };
}

/** A copy of a layout in the page's colours. Plotly writes into the layouts that it is given. */
function themed(layout, { dark, family, size }) {
  const copy = structuredClone(layout);
  const color = dark ? "#e3e7ee" : "#222a35";
  const gridcolor = dark ? "rgba(255,255,255,0.10)" : "rgba(20,30,50,0.09)";
  for (const name of ["xaxis", "yaxis"]) {
    const title = { ...copy[name]?.title, font: { size } };
    const look = { gridcolor, zerolinecolor: "rgba(138,143,152,0.5)", ticks: "", ticklabelstandoff: 3 };
    copy[name] = { ...look, ...copy[name], title };
  }
  return Object.assign(copy, {
    font: { color, family, size },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
  });
}

class ChartCard {
  constructor(id, onClick) {
    this.title = element("span", { className: "cl-title" });
    this.note = element("span", { className: "cl-note" });
    this.tools = element("span", { className: "cl-tools" });
    this.legend = element("div", { className: "cl-legend" });
    this.plot = element("div", { className: "cl-plot" });
    this.frame = element("div", { className: "cl-frame" }, this.plot);
    this.caption = element("figcaption");
    this.unzoom = element("button", { hidden: true, onclick: () => this.resetZoom() }, "Reset zoom");
    const formats = ["svg", "png", "csv"].map((format) =>
      element("button", { onclick: () => this.save(format) }, format.toUpperCase()),
    );
    const label = { title: "Save this chart", "aria-label": "Save this chart" };
    this.menu = element("details", { className: "cl-save" }, element("summary", label, "Save"));
    this.menu.append(element("div", {}, ...formats));
    const head = element("header", {}, this.title, this.note, this.unzoom, this.tools, this.menu);
    const parts = [head, this.legend, this.frame, this.caption];
    this.root = element("figure", { className: "cl-card", "data-chart": id }, ...parts);

    Object.assign(this, { onClick, zoom: {}, size: null, held: false, showLegend: undefined });
    this.observer = new ResizeObserver(([{ contentRect }]) => {
      const [width, height] = [Math.floor(contentRect.width), Math.floor(contentRect.height)];
      if (width < 40 || height < 40) return;
      this.size = { width, height };
      this.restyle(true);
    });
    this.observer.observe(this.frame);
    this.plot.addEventListener("pointerdown", () => this.hold(), true);
    this.plot.addEventListener("pointerenter", () => this.settle());
  }

  /** A redraw would cancel a zoom that is being dragged out, so it waits for the release. */
  hold() {
    this.held = true;
    const done = new AbortController();
    const release = () => {
      done.abort();
      setTimeout(() => {
        this.held = false;
        if (this.stale) this.draw();
      }, 60);
    };
    for (const name of ["pointerup", "pointercancel"]) {
      window.addEventListener(name, release, { signal: done.signal, capture: true });
    }
  }

  setText(title, caption, note = "") {
    for (const [node, text] of [[this.title, title], [this.caption, caption], [this.note, note]]) {
      if (node.textContent !== text) node.textContent = text;
    }
  }

  /** Redraws if the page's theme or type size has changed. */
  restyle(anyway = false) {
    if (!this.root.isConnected) return;
    const theme = themeOf(this.root);
    if (!anyway && JSON.stringify(theme) === JSON.stringify(this.theme)) return;
    this.theme = theme;
    this.draw();
  }

  /** The next frame of a playback. Under the pointer Plotly draws, so that hovering is right. */
  advance(figure) {
    const plain = !this.stale && !this.held && this.unzoom.hidden && !this.plot.matches(":hover");
    const sameAxes = JSON.stringify(figure.layout) === JSON.stringify(this.figure?.layout);
    if (plain && sameAxes && paintMarks(this.plot, figure.data)) {
      Object.assign(this, { figure, painted: true });
    } else this.draw(figure);
  }

  /** Lets Plotly catch up with marks that `advance` has painted. */
  settle() {
    if (this.painted) this.draw();
  }

  draw(figure = this.figure) {
    this.figure = figure;
    this.stale = true;
    if (!figure || !this.size || !this.theme || this.held || !this.root.isConnected) return;
    this.stale = this.painted = false;
    const layout = { ...themed(this.zoomed(), this.theme), ...this.size, uirevision: this.revision ?? 0 };
    if (this.showLegend === false) layout.showlegend = false;
    const first = !this.plot.on;
    Plotly.react(this.plot, figure.data, layout, PLOTLY_CONFIG);
    if (!first) return;
    this.plot.on("plotly_relayout", (change) => this.remember(change));
    this.plot.on("plotly_doubleclick", () => this.resetZoom());
    this.plot.on("plotly_click", ({ points }) => {
      const index = points[0]?.customdata?.[0];
      if (Number.isInteger(index)) this.onClick?.(index);
    });
  }

  zoomed() {
    const layout = { ...this.figure.layout };
    for (const [name, range] of Object.entries(this.zoom)) {
      layout[name] = { ...layout[name], range, autorange: false };
    }
    return layout;
  }

  remember(change) {
    for (const name of ["xaxis", "yaxis"]) {
      if (Object.keys(change).some((key) => key.startsWith(`${name}.range`))) {
        this.zoom[name] = [...this.plot.layout[name].range];
      }
    }
    this.unzoom.hidden = !Object.keys(this.zoom).length;
  }

  resetZoom(redraw = true) {
    if (!Object.keys(this.zoom).length) return;
    this.zoom = {};
    this.revision = (this.revision ?? 0) + 1;
    this.unzoom.hidden = true;
    if (redraw) this.draw();
  }

  save(format) {
    this.menu.open = false;
    const figure = { data: this.figure.data, layout: this.zoomed() };
    saveChart(format, this.title.textContent, figure, this.size.width, this.size.height);
  }

  destroy() {
    this.observer.disconnect();
    Plotly.purge(this.plot);
    this.root.remove();
  }
}

/** Still charts side by side. Showing new ones reuses the cards, so nothing flickers. */
class ChartGrid {
  constructor(onClick) {
    this.root = element("div", { className: "cl-root cl-grid" });
    Object.assign(this, { onClick, cards: [] });
    this.timer = setInterval(() => this.cards.forEach((card) => card.restyle()), 500);
  }

  show(charts, columns) {
    this.root.style.gridTemplateColumns = columns.map((share) => `minmax(0, ${share}fr)`).join(" ");
    while (this.cards.length > charts.length) this.cards.pop().destroy();
    charts.forEach((chart, at) => {
      this.cards[at] ??= new ChartCard(at, this.onClick);
      const card = this.cards[at];
      if (card.root.parentNode !== this.root) this.root.append(card.root);
      const text = JSON.stringify(chart);
      if (text === card.shown) return;
      const axes = JSON.stringify([chart.figure.layout.xaxis, chart.figure.layout.yaxis]);
      if (axes !== card.axes) card.resetZoom(false);
      Object.assign(card, { shown: text, axes });
      card.frame.style.height = `${chart.height}px`;
      card.setText(chart.title, chart.caption);
      card.draw(chart.figure);
    });
  }

  destroy() {
    clearInterval(this.timer);
    this.cards.forEach((card) => card.destroy());
  }
}
