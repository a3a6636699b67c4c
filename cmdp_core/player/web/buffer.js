// What the browser holds of one run: frames by kind, maps and curves, as `frame_buffer.py` sends
// them.

const KEPT_KINDS = 4;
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

/** A number cut to the digits that 32 bits hold. */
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

function kindKey({ context, tables }) {
  return `${context} ${tables}`;
}

/** One frame of each run, all of the latest episode up to `episode` that every run has. */
export function sameEpisode(buffers, kind, episode) {
  const frames = buffers.map((buffer) => buffer.nearest(kind, episode));
  if (!frames.every(Boolean)) return [];
  const least = Math.min(...frames.map((frame) => frame.episode));
  return frames.every((frame) => frame.episode === least)
    ? frames
    : sameEpisode(buffers, kind, least);
}

export class RunBuffer {
  /** A buffer that has `all` of its run never lets any frames go. */
  constructor(run, all = false) {
    this.run = run;
    this.all = all;
    this.kinds = new Map();
    this.curves = { episode: [] };
    this.maps = [];
    this.mapsWithEstimates = [];
    this.mapped = 0;
    this.exact = null;
    this.reached = 0;
    this.scheduled = new Set(run.schedule);
  }

  add({ kind, frames, curves, maps, exact, reached, slow, more, diagnosis }) {
    const key = kindKey(kind);
    const held = this.kinds.get(key) ?? new Map();
    this.kinds.delete(key);
    this.kinds.set(key, held);
    if (this.kinds.size > KEPT_KINDS && !this.all) {
      this.kinds.delete(this.kinds.keys().next().value);
    }
    if (held.size > KEPT_FRAMES) {
      for (const episode of held.keys()) {
        if (!this.scheduled.has(episode)) held.delete(episode);
      }
    }
    for (const frame of frames) if (!held.has(frame.episode)) held.set(frame.episode, frame);
    this.reached = reached ?? this.reached;
    this.exact = exact ?? this.exact;
    this.diagnosis = diagnosis ?? this.diagnosis;
    this.slow = slow;
    this.more = more;
    this.rare = maps?.rare ?? this.rare;
    const kept = maps?.withEstimates ? this.mapsWithEstimates : this.maps;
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

  /** Whether the curves skip episodes. */
  get sparse() {
    return this.curves.episode.at(-1) > this.points;
  }

  has(kind) {
    return this.kinds.has(kindKey(kind));
  }

  frame(kind, episode) {
    return this.kinds.get(kindKey(kind))?.get(episode);
  }

  /** The frame of an episode, or else the latest scheduled one before it that has arrived. */
  nearest(kind, episode) {
    let frame = this.frame(kind, episode);
    for (let at = countBelow(this.run.schedule, episode) - 1; !frame && at >= 0; at--) {
      frame = this.frame(kind, this.run.schedule[at]);
    }
    return frame;
  }

  /** The map of an episode, or else the latest before it. */
  map(episode, withEstimates) {
    if (this.exact?.episode === episode) return this.exact;
    return (withEstimates || this.all ? this.mapsWithEstimates : this.maps).findLast(
      (made) => made.episode <= episode,
    );
  }

  /** A curve up to an episode, as `x` and `y`. `end` is its exact last value, if that is known. */
  curve(name, episode, end) {
    const exact = end !== undefined;
    const count = countBelow(this.curves.episode, exact ? episode : episode + 1);
    const x = this.curves[name] ? this.curves.episode.slice(0, count) : [];
    const y = this.curves[name]?.slice(0, count) ?? [];
    return exact ? { x: [...x, episode], y: [...y, end] } : { x, y };
  }
}
