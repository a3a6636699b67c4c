// How long each frame stays. Times are in milliseconds.

export const SLOW = 0; // the speed at which the token follows every episode
export const SPEEDS = [SLOW, 0.25, 0.5, 1, 2, 4];
export const TRAVEL_TIME = 1200; // of the token, along one trajectory
export const QUICKEST_TRAVEL = 700;

/** The time for frame `index` of `count`. A `gentle` start shows the first episodes slowly. */
export function dwell(index, count, speed, gentle) {
  if (speed === SLOW) return 1.25 * TRAVEL_TIME;
  const steady = Math.min(330, Math.max(1000 / 30, 14_000 / count));
  return Math.max(steady, gentle ? 1.15 * TRAVEL_TIME * 0.79 ** index : 0) / speed;
}

/** The time for the token's trajectory, while each frame stays for `stay`. */
export function travelTime(stay) {
  return Math.max(QUICKEST_TRAVEL, Math.min(TRAVEL_TIME, 0.85 * stay));
}
