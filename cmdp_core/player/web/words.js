// Numbers and text as people read them.

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&#36;": "$", "&#123;": "{", "&amp;": "&" };

/** The text behind one that was escaped for Plotly. */
export function unescaped(text) {
  return text.replaceAll("<br>", " ").replace(/&(lt|gt|#36|#123|amp);/g, (code) => ENTITIES[code]);
}

/** Text that neither Plotly nor SVG takes for markup. */
export function escaped(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("$", "&#36;");
}

const [INTEGER, SHORT] = [{ maximumFractionDigits: 0 }, { maximumSignificantDigits: 3 }].map(
  (digits) => new Intl.NumberFormat("en", digits),
);

export function shortNumber(value) {
  if (value !== 0 && Math.abs(value) < 1e-3) return value.toExponential(1).replace(".0e", "e");
  return (Math.abs(value) >= 100 ? INTEGER : SHORT).format(value).replace("-", "−");
}

/** A number on an axis. Small powers of ten are written as such. */
export function tickText(value) {
  const power = Math.round(Math.log10(value));
  if (power >= -3 || value !== Number(`1e${power}`)) return shortNumber(value);
  return `10⁻${[...String(-power)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]).join("")}`;
}

/** A count with its noun: "1 episode", "2,000 episodes". */
export function counted(count, noun) {
  return `${integer(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function integer(value) {
  return INTEGER.format(value);
}

/** Numbers with enough decimals to tell the largest from the next, unless they tie. */
export function apart(values) {
  const [first, second] = [...values].sort((a, b) => b - a);
  const differs = (digits) => first.toFixed(digits) !== second?.toFixed(digits);
  const digits = [2, 3, 4, 5].find(differs) ?? 2;
  return values.map((value) => value.toFixed(digits));
}

export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function shortened(text, most) {
  return text.length <= most ? text : `${text.slice(0, Math.max(1, most - 1))}…`;
}

/** Lines of at most about `most` characters. */
export function wrapped(text, most) {
  const lines = [""];
  for (const word of text.split(" ")) {
    const line = lines.pop();
    lines.push(
      ...(line && line.length + word.length >= most ? [line, word] : [`${line} ${word}`.trim()]),
    );
  }
  return lines;
}
