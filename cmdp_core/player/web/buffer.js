// What the browser holds of one run: frames per track, maps and curves. `reel.py` gives the format.

const KEPT_TRACKS = 4;
const KEPT_FRAMES = 600;

export function fromBase64(data) {
  const text = atob(data);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

export function unpack({ data }) {
  return new Float32Array(fromBase64(data).buffer);
}

/** Cut to the digits that 32 bits hold. */
export function rounded(value) {
  return Number.isFinite(value) ? Number(value.toPrecision(7)) : null;
}

/** How many entries of a sorted list are below `value`. */
export function countBelow(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function trackKey({ context, heat }) {
  return `${context} ${heat}`;
}

/** One frame of each run, all of the latest episode up to `episode` that every run has. */
export function sameEpisode(buffers, track, episode) {
  const frames = buffers.map((buffer) => buffer.nearest(track, episode));
  if (!frames.every(Boolean)) return [];
  const least = Math.min(...frames.map((frame) => frame.episode));
  return frames.every((frame) => frame.episode === least) ? frames : sameEpisode(buffers, track, least);
}

export class RunBuffer {
  /** A buffer that has `all` of its run never lets a track go. */
  constructor(run, all = false) {
    Object.assign(this, { run, all, tracks: new Map(), curves: { episode: [] }, maps: [], deep: [], mapped: 0, exact: null, reached: 0 });
    this.scheduled = new Set(run.schedule);
  }

  add({ track, optimal, frames, curves, maps, exact, reached, slow, more, verdict }) {
    const key = trackKey(track);
    const held = this.tracks.get(key) ?? new Map();
    this.tracks.delete(key);
    this.tracks.set(key, held);
    if (this.tracks.size > KEPT_TRACKS && !this.all) this.tracks.delete(this.tracks.keys().next().value);
    if (held.size > KEPT_FRAMES) {
      for (const episode of held.keys()) {
        if (!this.scheduled.has(episode)) held.delete(episode);
      }
    }
    for (const frame of frames) if (!held.has(frame.episode)) held.set(frame.episode, { ...optimal, ...frame });
    this.reached = reached ?? this.reached;
    Object.assign(this, { exact: exact ?? this.exact, verdict: verdict ?? this.verdict, slow, more, rare: maps?.rare ?? this.rare });
    const kept = maps?.deep ? this.deep : this.maps;
    if (maps && maps.first <= kept.length) kept.push(...maps.made.slice(kept.length - maps.first));
    this.mapped = maps?.all ?? this.mapped;
    this.extend(curves);
  }

  extend(curves) {
    if (!curves || curves.first > this.points) return;
    const known = this.points - curves.first;
    for (const [name, packed] of Object.entries(curves.series)) {
      (this.curves[name] ??= []).push(...Array.from(unpack(packed).slice(known), rounded));
    }
  }

  get points() {
    return this.curves.episode.length;
  }

  has(track) {
    return this.tracks.has(trackKey(track));
  }

  frame(track, episode) {
    return this.tracks.get(trackKey(track))?.get(episode);
  }

  /** The frame of an episode, or else the latest scheduled one before it that has arrived. */
  nearest(track, episode) {
    let frame = this.frame(track, episode);
    for (let at = countBelow(this.run.schedule, episode) - 1; !frame && at >= 0; at--) {
      frame = this.frame(track, this.run.schedule[at]);
    }
    return frame;
  }

  /** The map of an episode, or else the latest before it. Only `deep` ones have the estimate. */
  map(episode, deep) {
    if (this.exact?.episode === episode) return this.exact;
    return (deep || this.all ? this.deep : this.maps).findLast((made) => made.episode <= episode);
  }

  /** A curve up to an episode. `tip` is its exact last value, if that is known. */
  curve(name, episode, tip) {
    if (name.startsWith("error.")) {
      const made = this.deep.filter((one) => one.episode <= episode);
      return { x: made.map((one) => one.episode), y: made.map((one) => one.error[name === "error.met" ? 0 : 1]) };
    }
    const exact = tip !== undefined;
    const count = countBelow(this.curves.episode, exact ? episode : episode + 1);
    const x = this.curves[name] ? this.curves.episode.slice(0, count) : [];
    const y = this.curves[name]?.slice(0, count) ?? [];
    return exact ? { x: [...x, episode], y: [...y, tip] } : { x, y };
  }
}
