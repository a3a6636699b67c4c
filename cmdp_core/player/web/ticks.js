// Round numbers for axes and colour bars.

/** The next round number. Axes grow in such jumps, so that they stand still in between. */
export function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 1.5, 2, 3, 4, 6, 8].find((digits) => digits * unit >= value) ?? 10);
}

/** The largest of 1, 2 or 5 times a power of ten that is at most `value`. */
export function roundDown(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([5, 2].find((digit) => digit * unit <= value * (1 + 1e-9)) ?? 1);
}

/** About `most` round values within an axis's range, or fewer. */
export function ticksOf({ range, log, whole }, most) {
  const [low, high] = log ? range.map(Math.log10) : range;
  if (log && high - low < 1) return ticksOf({ range, whole }, most);
  const unit = 10 ** Math.floor(Math.log10((high - low) / most));
  const wanted = unit * [1, 2, 5, 10].find((digit) => digit * unit * 1.1 >= (high - low) / most);
  const step = log || whole ? Math.max(1, wanted) : wanted;
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  const ticks = Array.from({ length: count }, (_, at) => (first + at) * step || 0);
  return log ? ticks.map((power) => Number(`1e${power}`)) : ticks;
}
