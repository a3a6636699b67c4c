// How long each frame stays.

export const WALK = 0; // the speed at which the token walks every episode
export const SPEEDS = [WALK, 0.25, 0.5, 1, 2, 4];
export const WALK_TIME = 1200; // milliseconds
export const QUICKEST_WALK = 700;

/** Milliseconds for frame `index` of `count`. A `gentle` start shows the first episodes slowly. */
export function dwell(index, count, speed, gentle) {
  if (speed === WALK) return 1.25 * WALK_TIME;
  const steady = Math.min(330, Math.max(1000 / 30, 14_000 / count));
  return Math.max(steady, gentle ? 1.15 * WALK_TIME * 0.79 ** index : 0) / speed;
}

/** Milliseconds for the token's walk, while each frame stays for `stay`. */
export function walkTime(stay) {
  return Math.max(QUICKEST_WALK, Math.min(WALK_TIME, 0.85 * stay));
}
