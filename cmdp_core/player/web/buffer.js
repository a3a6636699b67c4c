// What the browser holds of one run: frames per context, and curves. `reel.py` gives the format.

const KEPT_CONTEXTS = 4;
const KEPT_FRAMES = 600;

/** The numbers of a packed array, cut to the digits that 32 bits hold. */
function unpack({ data }) {
  const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
  return new Float32Array(bytes.buffer);
}

function rounded(value) {
  return Number.isFinite(value) ? Number(value.toPrecision(7)) : null;
}

/** How many entries of a sorted list are below `value`. */
function countBelow(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

class RunBuffer {
  constructor(run) {
    Object.assign(this, { run, contexts: new Map(), curves: { episode: [] }, reached: 0 });
    this.scheduled = new Set(run.schedule);
  }

  add({ context, optimal, frames, curves, reached }) {
    const held = this.contexts.get(context) ?? { optimal, frames: new Map() };
    this.contexts.delete(context);
    this.contexts.set(context, held);
    if (this.contexts.size > KEPT_CONTEXTS) this.contexts.delete(this.contexts.keys().next().value);
    if (held.frames.size > KEPT_FRAMES) {
      for (const episode of held.frames.keys()) {
        if (!this.scheduled.has(episode)) held.frames.delete(episode);
      }
    }
    for (const frame of frames) held.frames.set(frame.episode, { ...held.optimal, ...frame });
    this.reached = reached ?? this.reached;
    if (!curves || curves.first > this.points) return;
    const known = this.points - curves.first;
    for (const [name, packed] of Object.entries(curves.series)) {
      (this.curves[name] ??= []).push(...Array.from(unpack(packed).slice(known), rounded));
    }
  }

  get points() {
    return this.curves.episode.length;
  }

  frame(context, episode) {
    return this.contexts.get(context)?.frames.get(episode);
  }

  /** The frame of an episode, or else the latest scheduled one before it that has arrived. */
  nearest(context, episode) {
    let frame = this.frame(context, episode);
    for (let at = countBelow(this.run.schedule, episode) - 1; !frame && at >= 0; at--) {
      frame = this.frame(context, this.run.schedule[at]);
    }
    return frame;
  }

  /** A curve up to an episode. `tip` is its exact last value, if that is known. */
  curve(name, episode, tip) {
    const exact = tip !== undefined;
    const count = countBelow(this.curves.episode, exact ? episode : episode + 1);
    const x = this.curves[name] ? this.curves.episode.slice(0, count) : [];
    const y = this.curves[name]?.slice(0, count) ?? [];
    return exact ? { x: [...x, episode], y: [...y, tip] } : { x, y };
  }
}
