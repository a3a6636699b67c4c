// Saving a chart from the browser: SVG, PNG, or its data as CSV.

/** Makes an element. Text goes in as text, never as HTML. */
function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name in node) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&#36;": "$", "&#123;": "{", "&amp;": "&" };

/** The text behind one that was escaped for Plotly. */
function unescaped(text) {
  return text.replaceAll("<br>", " ").replace(/&(lt|gt|#36|#123|amp);/g, (code) => ENTITIES[code]);
}

function escaped(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("$", "&#36;");
}

/** A cell that a spreadsheet never takes for a formula. */
function csvCell(value) {
  if (typeof value !== "string") return Number.isFinite(value) ? String(value) : "";
  const text = /^'*[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * A long table of a figure's points. A trace whose `meta.columns` names the entries of its
 * `customdata` is saved by those instead; an empty list leaves the trace out.
 */
function csvOf({ data, layout }) {
  const title = (axis, fallback) => unescaped(layout[axis]?.title?.text ?? fallback);
  const [x, y] = [title("xaxis", "x"), title("yaxis", "y")];
  const text = (value) => (typeof value === "string" ? unescaped(value) : value);
  const rows = [];
  for (const trace of data) {
    const series = trace.meta?.label ?? unescaped(trace.name ?? "");
    const columns = trace.meta?.columns;
    if (columns) {
      const points = trace.z ? trace.customdata.flat() : (trace.customdata ?? []);
      for (const point of columns.length ? points : []) {
        const named = columns.map((name, at) => [name, text(point[at])]).filter(([name]) => name);
        if (point[0] !== null) rows.push({ series, ...Object.fromEntries(named) });
      }
    } else if (trace.z) {
      (trace.customdata ?? trace.z).forEach((row, i) =>
        row.forEach((value, j) => rows.push({ series, [x]: trace.x[j], [y]: text(trace.y[i]), value })),
      );
    } else if (trace.marker?.colorscale) {
      trace.hovertext.forEach((state, at) =>
        rows.push({ series, state: text(state), value: trace.marker.color[at] }),
      );
    } else {
      const values = trace.meta?.raw ? trace.customdata.flat() : trace.y;
      trace.x.forEach((value, at) => rows.push({ series, [x]: text(value), [y]: text(values[at]) }));
    }
  }
  const header = [...new Set(rows.flatMap(Object.keys))];
  const lines = [header, ...rows.map((row) => header.map((name) => row[name]))];
  return lines.map((line) => line.map(csvCell).join(",")).join("\r\n") + "\r\n";
}

/** Downloads a figure. Pictures are dark on white and carry their title and legend. */
async function saveChart(format, title, figure, width, height) {
  const name = title.toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "") || "chart";
  let href;
  if (format === "csv") {
    href = URL.createObjectURL(new Blob(["\ufeff", csvOf(figure)], { type: "text/csv" }));
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } else {
    const layout = themed(figure.layout, { dark: false, family: "Arial, sans-serif", size: 13 });
    const sideways = layout.legend?.orientation === "v";
    Object.assign(layout, {
      paper_bgcolor: "#fff",
      title: { text: escaped(title), x: 0.01, y: 1, yanchor: "top", pad: { t: 12 } },
      margin: { l: 16, r: 24, b: 16, t: sideways ? 44 : 76 },
    });
    const size = { width: Math.max(width, 800), height: Math.max(height + 90, 450) };
    const scale = format === "png" ? 2 : 1;
    href = await Plotly.toImage({ data: figure.data, layout }, { format, scale, ...size });
  }
  element("a", { href, download: `${name}.${format}` }).click();
}
