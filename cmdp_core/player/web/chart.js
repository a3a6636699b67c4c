// A card with a Plotly chart. It redraws in place and keeps the user's zoom.

import { Card, PRINT_THEME } from "./card.js";
import { figureRows } from "./csv.js";
import { element } from "./dom.js";
import { escaped, wrapped } from "./words.js";

const PLOTLY_CONFIG = {
  displayModeBar: false,
  doubleClick: false,
  showTips: false,
  typesetMath: false,
  showAxisRangeEntryBoxes: false,
};

const NARROW = 460; // pixels, below which a legend at the side would squeeze the chart
const LEGEND_ABOVE = {
  orientation: "h",
  x: 0,
  y: 1,
  xref: "container",
  yref: "container",
  yanchor: "top",
  tracegroupgap: 0,
};

/** A copy of a layout in the page's colours. Plotly writes into the layouts that it is given. */
function themed(layout, { dark, family, size }) {
  const copy = structuredClone(layout);
  const color = dark ? "#e3e7ee" : "#222a35";
  const gridcolor = dark ? "rgba(255,255,255,0.10)" : "rgba(20,30,50,0.09)";
  for (const name of ["xaxis", "yaxis"]) {
    const title = { ...copy[name]?.title, font: { size } };
    const look = {
      gridcolor,
      zerolinecolor: "rgba(138,143,152,0.5)",
      ticks: "",
      ticklabelstandoff: 3,
    };
    copy[name] = { ...look, ...copy[name], title };
  }
  return Object.assign(copy, {
    font: { color, family, size },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
  });
}

export class ChartCard extends Card {
  constructor(id, onClick) {
    super(id, element("div", { className: "cl-plot" }));
    this.unzoom = element(
      "button",
      { hidden: true, onclick: () => this.resetZoom() },
      "Reset zoom",
    );
    this.tools.append(this.unzoom);
    this.onClick = onClick;
    this.zoom = {};
    this.held = false;
    this.plot.addEventListener("pointerdown", () => this.hold(), true);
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

  /** Draws the chart if it has changed while it was out of view. */
  settle() {
    if (this.stale) this.draw();
  }

  draw(figure = this.figure) {
    this.figure = figure;
    this.stale = true;
    const visible =
      this.size && this.theme && this.root.isConnected && !this.root.hidden && !this.away;
    if (!figure || !visible || this.held || !window.Plotly) return;
    this.stale = false;
    const layout = {
      ...themed(this.zoomed(), this.theme),
      ...this.size,
      uirevision: this.revision ?? 0,
    };
    if (layout.legend?.orientation === "v" && this.size.width < NARROW) {
      layout.legend = LEGEND_ABOVE;
    }
    // A swipe scrolls the page.
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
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

  rows() {
    return figureRows(this.figure);
  }

  image(format) {
    const layout = themed(this.zoomed(), PRINT_THEME);
    const size = {
      width: Math.max(this.size.width, 800),
      height: Math.max(this.size.height + 130, 490),
    };
    const lines = this.credit ? wrapped(this.credit, size.width / 5.6) : [];
    size.height += 13 * lines.length;
    const subtitle = { text: lines.map(escaped).join("<br>"), font: { size: 10 } };
    Object.assign(layout, {
      paper_bgcolor: "#fff",
      title: {
        text: escaped(this.title.textContent),
        subtitle,
        x: 0.01,
        y: 1,
        yanchor: "top",
        pad: { t: 12 },
      },
      margin: {
        l: 16,
        r: 24,
        b: 16,
        t: (layout.legend?.orientation === "v" ? 48 : 84) + 13 * lines.length,
      },
    });
    return Plotly.toImage(
      { data: this.figure.data, layout },
      { format, scale: format === "png" ? 2 : 1, ...size },
    );
  }

  destroy() {
    window.Plotly?.purge(this.plot);
    super.destroy();
  }
}
