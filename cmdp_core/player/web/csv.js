// What is saved as CSV: the data, never the values that a chart was drawn with.

import { unescaped } from "./words.js";

/** A cell that a spreadsheet never takes for a formula. */
function csvCell(value) {
  if (typeof value !== "string") return Number.isFinite(value) ? String(value) : "";
  const text = /^'*(\s*[=+\-@]|[\t\r])/.test(value) ? `'${value}` : value;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Rows given as objects. The first also says which settings they come from. */
export function csvOf(rows, credit) {
  const header = [...new Set(rows.flatMap(Object.keys))];
  const lines = [header, ...rows.map((row) => header.map((name) => row[name]))];
  if (credit) lines.forEach((line, at) => line.push(["settings", credit][at]));
  return lines.map((line) => line.map(csvCell).join(",")).join("\r\n") + "\r\n";
}

/**
 * A long table of a Plotly figure's points. A trace's `meta` can replace what is drawn: `table` has
 * its own rows, `values` the real y, and `columns` names the entries of its `customdata`.
 */
export function figureRows({ data, layout }) {
  const title = (axis, fallback) => unescaped(layout[axis]?.title?.text ?? fallback);
  const x = title("xaxis", "x");
  const y = title("yaxis", "y");
  const text = (value) => (typeof value === "string" ? unescaped(value) : value);
  return data.flatMap((trace) => {
    const { label, table, columns, values } = trace.meta ?? {};
    const series = label ?? unescaped(trace.name ?? "");
    const named = (names, cells) =>
      Object.fromEntries(names.map((name, at) => [name, cells[at]]).filter(([name]) => name));
    if (table) return table.rows.map((row) => ({ series, ...named(table.columns, row) }));
    if (columns) {
      const points = trace.z ? trace.customdata.flat() : (trace.customdata ?? []);
      const kept = points.filter((point) => columns.length && point[0] !== null);
      return kept.map((point) => ({ series, ...named(columns, point.map(text)) }));
    }
    if (trace.z) {
      return (trace.text ?? trace.customdata ?? trace.z).flatMap((row, i) =>
        row.map((value, j) => ({
          series,
          [x]: trace.x[j],
          [y]: text(trace.y[i]),
          value: text(value),
        })),
      );
    }
    return trace.x.map((value, at) => ({
      series,
      [x]: text(value),
      [y]: text((values ?? trace.y)[at]),
    }));
  });
}
