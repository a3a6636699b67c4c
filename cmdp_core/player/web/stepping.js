// Finding one's way through the steps of a trace. A step has a `line`, and the `turns` of the loops
// that it is in, outermost first.

function depthOf(step) {
  return Object.keys(step?.turns ?? {}).length;
}

/** The step beyond the loop that lies ahead, or else beyond the present one. `by` is 1 or −1. */
export function stepOver(steps, at, by) {
  const depth = depthOf(steps[at]);
  const outside = depthOf(steps[at + by]) > depth ? depth : Math.max(0, depth - 1);
  let to = at + by;
  while (steps[to] && depthOf(steps[to]) > outside) to += by;
  return Math.max(0, Math.min(steps.length - 1, to));
}

/** The step of a line whose turns are nearest to these, or −1. A round left out is the last, and a step the first. */
export function nearestStep(steps, { line, round, step }) {
  const distance = ({ turns }) =>
    1e4 * Math.abs((turns.round ?? 0) - (round || 1e6)) +
    (step ? Math.abs((turns.step ?? 0) - step) : 0);
  const ofLine = steps.filter((one) => one.line === line);
  return steps.indexOf(ofLine.sort((a, b) => distance(a) - distance(b))[0]);
}

/** The `name` of a step's innermost loop, and the steps at its line in all that loop's `turns`. */
export function otherTurns(steps, at) {
  const { line, turns } = steps[at];
  const name = Object.keys(turns).at(-1);
  const alike = (one) => one.line === line && (name === "round" || one.turns.round === turns.round);
  return { name, turns: name ? [...steps.keys()].filter((index) => alike(steps[index])) : [] };
}
