// Plays a run, or a race of two. The cursor lives here; frames come from `ask`, or are all present.

import { sameEpisode, countBelow, RunBuffer } from "./buffer.js";
import { Controls } from "./controls.js";
import { Diagnoses } from "./diagnosis.js";
import { prefersReducedMotion, element, setText } from "./dom.js";
import { Film } from "./film.js";
import { leaveKeysToParent } from "./keys.js";
import { readLook, TABLE_VIEWS, writeLook } from "./look.js";
import { possibleLook } from "./options.js";
import { dwell, QUICKEST_TRAVEL, SLOW, TRAVEL_TIME, travelTime } from "./pace.js";
import { Stage } from "./stage.js";
import { integer } from "./words.js";

const LOOKAHEAD = 90; // frames asked for at a time, and kept in hand
const PATIENCE = 4000; // milliseconds before a request is made again
const REST = 400; // milliseconds

export class Player {
  runs = [];
  buffers = []; // one for each run
  options = {}; // from the page
  look = readLook();
  context = -1; // that the viewer has chosen, or each episode's own

  episode = 1;
  playing = true;
  scrubbing = false;
  speed = prefersReducedMotion() ? SLOW : 1;
  gentle = true; // whether the first episodes are shown slowly
  diagnosing = false; // whether the viewer has asked for the diagnosis
  due = 0; // the frames that the clock has made due, in part or whole
  clock = 0; // the time of the last tick
  shown = null; // the frame on the screen; null asks for the panels to be arranged anew
  pictures = 0; // how many have been drawn

  requests = Date.now(); // the id of the latest request
  pending = null; // the request that is under way
  told = null; // what the server has last heard of the viewer's choices
  waiting = []; // the calls of `caughtUp` that wait for an answer
  wanted = []; // episodes that a film needs

  constructor() {
    this.film = new Film(this);
    this.stage = new Stage(this);
    this.controls = new Controls(this);
    this.diagnoses = new Diagnoses((side, advice) => this.advise(side, advice));
    const { root, words } = this.stage;
    this.notice = element("div", { className: "cl-notice", role: "status", hidden: true });
    this.root = element(
      "div",
      { className: "cl-root cl-player" },
      this.controls.root,
      this.notice,
      this.diagnoses.root,
      words,
      root,
      this.film.root,
    );
    addEventListener("resize", () => {
      if (this.small !== this.root.classList.contains("cl-small")) this.set({});
    });
    setInterval(() => {
      if (!this.visible) return;
      this.stage.restyle();
      if (this.look.luck && this.luck?.more) this.told = null;
      this.sync();
    }, 500);
  }

  get visible() {
    return this.runs.length > 0 && this.root.checkVisibility();
  }

  get id() {
    return this.runs.map((run) => run.id).join("+");
  }

  /** Whether it fills a frame that has room for two panels only. */
  get small() {
    return Boolean(this.options.fills) && (innerHeight < 560 || innerWidth < 900);
  }

  get presenting() {
    return this.options.mode === "present" || this.small;
  }

  /** The kind of frames that the panels need. */
  get kind() {
    return { context: this.context, tables: TABLE_VIEWS.includes(this.look.occupancy) };
  }

  /** Whether the diagnosis is due. It would give the ending away before the run is over. */
  get diagnosed() {
    return this.diagnosing || this.episode >= this.runs[0].episodes;
  }

  /** Starts on new runs. The last one's regret stays as a faint line. */
  load(runs) {
    const [[run], [last]] = [runs, this.runs];
    if (runs.map(({ id }) => id).join("+") === this.id) return;
    const sameWorld =
      run.worldId === last?.worldId && String(run.contexts) === String(last.contexts);
    if (this.buffers[0]?.points && run.id !== last.id) {
      this.previous = this.buffers[0];
      this.previous.kinds.clear();
      this.previous.more = this.previous.reached < last.episodes;
    }
    if (!sameWorld) {
      this.context = -1;
      this.previous = null;
    }
    // Whoever has just changed a setting wants to see its effect soon.
    if (this.playing || this.episode >= last.episodes) {
      this.episode = 1;
      this.playing = true;
      this.gentle = !sameWorld;
      this.due = 0;
    }
    this.runs = runs;
    this.buffers = runs.map((one) => new RunBuffer(one, !this.ask));
    this.pending = null;
    this.told = null;
    this.shown = null;
    this.luck = null;
    this.diagnosing = false;
    this.restUntil = 0;
    this.episode = Math.min(this.episode, run.episodes);
    this.stage.load(runs);
    this.notify();
    this.waiting.splice(0).forEach(({ resolve }) => resolve());
  }

  /** A setting is changing. This run holds still, which leaves the processor to the next one. */
  rest() {
    this.restUntil = performance.now() + REST;
  }

  /** `start` is a link's episode, context and look. Each link is followed once. */
  configure(options, resumed = false) {
    const { start } = options;
    if (start && start.token !== this.options.start?.token) {
      this.context = start.context;
      this.look = readLook(start.look);
      this.shown = null;
      if (!resumed || start.episode !== null) {
        this.playing = start.episode === null;
        this.previous = null;
        this.gentle = true;
        this.due = 0;
        this.episode = Math.min(start.episode ?? 1, this.runs[0].episodes);
      }
    }
    if (options.hideTruth !== this.options.hideTruth || options.mode !== this.options.mode) {
      this.shown = null;
    }
    this.options = options;
    this.root.dataset.mode = options.mode ?? "";
    this.root.classList.toggle("cl-fills", Boolean(options.fills));
    if (options.fills) leaveKeysToParent();
  }

  receive({ asked: id, replies, previous, luck, crowded }) {
    this.crowded = crowded;
    replies.forEach((reply, side) => this.buffers[side].add(reply));
    if (previous && previous.id === this.previous?.run.id) {
      this.previous.extend(previous.curves);
      this.previous.more = previous.more;
    }
    this.luck = luck ?? this.luck;
    this.notify(this.buffers.map(({ slow }) => slow).find(Boolean) || luck?.notice);
    if (!this.playing) this.stale = true; // its exact map may have come
    if (id === this.pending?.id) this.pending = null;
    this.waiting = this.waiting.filter(({ after, resolve }) => !(id > after) || resolve());
    this.refresh();
  }

  /** Says how the server is getting on, or else any remark on the run's settings. */
  notify(progress) {
    const words = progress || (this.runs.find(({ remark }) => remark)?.remark ?? "");
    setText(this.notice, words);
    this.notice.hidden = !words;
  }

  /** Resolves when the server has answered a request that was made after this call. */
  caughtUp() {
    return new Promise((resolve) => {
      this.waiting.push({ after: this.requests, resolve });
      this.told = null;
      this.pending = null;
      this.sync();
      setTimeout(resolve, PATIENCE);
    });
  }

  set(changes) {
    Object.assign(this, changes, { shown: null });
    if (!this.runs.length) return;
    // An export has the context that it starts in for every setting and look, and few others.
    const [buffer] = this.buffers;
    if (buffer.all && buffer.kinds.size && !buffer.has(this.kind)) {
      this.context = this.options.start.context;
    }
    this.refresh();
  }

  changeLook(changes) {
    this.set({ look: { ...this.look, ...changes } });
  }

  /** Puts a context into the panels, or with −1 each episode's own. */
  choose(context) {
    if (this.ask || this.buffers[0].has({ ...this.kind, context })) this.set({ context });
    else this.stage.say("This file holds only the contexts that the menu of Occupancy offers.", "");
  }

  toggle() {
    if (!this.playing && this.episode >= this.runs[0].episodes) this.restart();
    else this.set({ playing: !this.playing, scrubbing: false, due: 0 });
  }

  restart() {
    this.set({
      episode: 1,
      playing: true,
      scrubbing: false,
      diagnosing: false,
      gentle: true,
      due: 0,
    });
  }

  /** Moves by one episode or, in an offline file, to the next that it has a frame of. */
  step(by) {
    let episode = this.episode + by;
    if (!this.ask) {
      const held = this.runs[0].schedule.filter((one) => this.buffers[0].frame(this.kind, one));
      episode =
        (by > 0
          ? held.find((one) => one > this.episode)
          : held.findLast((one) => one < this.episode)) ?? this.episode;
    }
    this.seek(episode, { travelling: true });
  }

  seek(episode, { scrubbing = false, travelling = false } = {}) {
    this.episode = Math.max(1, Math.min(Math.round(episode), this.runs[0].episodes));
    if (!this.ask) this.episode = this.buffers[0].nearest(this.kind, this.episode).episode;
    this.playing = false;
    this.scrubbing = scrubbing;
    this.travelling = travelling;
    this.stale = true;
    this.controls.typed = null;
    this.refresh();
  }

  refresh() {
    this.draw(performance.now());
    this.sync();
    if (!this.ticking) {
      this.ticking = true;
      this.clock = performance.now();
      requestAnimationFrame((now) => this.tick(now));
    }
  }

  dwell() {
    const { schedule } = this.runs[0];
    return dwell(countBelow(schedule, this.episode), schedule.length, this.speed, this.gentle);
  }

  tick(now) {
    const elapsed = Math.max(0, now - this.clock);
    const resting = now < this.restUntil;
    this.clock = now;
    if (this.playing && this.visible && !resting) this.advance(now, elapsed);
    const moved = !resting && this.stage.animate(now);
    if (moved) this.root.dataset.pictures = ++this.pictures;
    this.ticking = (this.playing || moved || resting) && this.root.isConnected;
    if (this.ticking) requestAnimationFrame((later) => this.tick(later));
  }

  /** Moves on by the clock, but at normal speed never past a frame that was not shown. */
  advance(now, elapsed) {
    const { schedule, episodes } = this.runs[0];
    const most = Math.ceil(this.speed) || 1;
    const before = this.episode;
    if (!this.shown || (this.ask && this.shown.episode !== this.episode)) return;
    this.due = Math.min(this.due + elapsed / this.dwell(), most + 0.9);
    const next = countBelow(schedule, this.episode + 1);
    for (const episode of schedule.slice(next, next + Math.floor(this.due))) {
      if (this.ask && this.missing(episode)) break;
      this.episode = episode;
      this.due -= 1;
    }
    if (this.episode >= episodes) {
      this.playing = false;
      this.travelling = true;
      this.stale = true;
    }
    if (this.episode === before && this.playing) return;
    this.draw(now);
    this.sync();
  }

  missing(episode) {
    return this.buffers.some((buffer) => !buffer.frame(this.kind, episode));
  }

  draw(now) {
    const { kind, episode, playing } = this;
    const frames = sameEpisode(this.buffers, kind, episode);
    const [frame] = frames;
    const first = !this.shown;
    if (first) {
      this.root.classList.toggle("cl-small", this.small);
      this.look = possibleLook(this.look, this.runs);
      this.stage.arrange();
      this.controls.arrange();
    }
    if (frame && (frame !== this.shown || this.stale)) {
      const whenPaused = this.travelling ? TRAVEL_TIME : 0;
      const travel = playing ? travelTime(this.dwell()) : whenPaused;
      this.stage.show(frames, now, {
        travel,
        passing: playing && !first && this.dwell() < QUICKEST_TRAVEL,
      });
      this.shown = frame;
      this.stale = false;
      Object.assign(this.root.dataset, {
        episode: frame.episode,
        run: this.id,
        context: kind.context,
        exact: this.buffers[0].exact?.episode ?? "", // the episode that the server has rebuilt
      });
    }
    if (this.ask && (!frame || episode - frame.episode > 1)) {
      const least = Math.min(...this.buffers.map(({ reached }) => reached));
      this.stage.say("", `Simulating: episode ${integer(least)} so far…`);
    }
    this.diagnoses.show(this.diagnosed ? this.buffers : [], this.options.advising);
    this.controls.update();
  }

  /** Seconds until playing runs into a missing frame, or 0 if it is paused or never will. */
  slack() {
    if (!this.playing || this.missing(this.episode)) return 0;
    const { schedule } = this.runs[0];
    let time = 0;
    for (let at = countBelow(schedule, this.episode + 1); at < schedule.length; at++) {
      if (this.missing(schedule[at])) return time / 1000;
      time += dwell(at, schedule.length, this.speed, this.gentle);
    }
    return 0;
  }

  /** Asks for what is missing, and reports a pause. One request is under way at a time. */
  sync() {
    if (!this.ask || !this.root.isConnected || this.outdated || this.mustWait?.()) return;
    if (this.pending && performance.now() - this.pending.at < PATIENCE) return;
    const { schedule } = this.runs[0];
    // A server that may fall behind is asked for every frame as early as possible.
    const lead = this.crowded || this.buffers.some(({ slow }) => slow) ? Infinity : LOOKAHEAD;
    const { kind, context, episode, id } = this;
    const missing = (wanted) => this.missing(wanted);
    const speed = Math.ceil(this.speed) || 1;
    const episodes = missing(episode) ? [episode] : [];
    episodes.push(...this.wanted.filter(missing).slice(0, LOOKAHEAD)); // for a film
    if (this.playing) {
      const ahead = schedule.slice(countBelow(schedule, episode + 1));
      if (ahead.slice(0, lead * speed).some(missing)) {
        episodes.push(...ahead.filter(missing).slice(0, LOOKAHEAD * speed));
      }
    }
    const diagnose = this.diagnosed && this.buffers.some(({ diagnosis }) => !diagnosis);
    if (diagnose) episodes.push(this.runs[0].episodes);
    const paused = this.playing || this.scrubbing ? null : episode;
    // A server that has dropped the run needs several requests to get back to a pause.
    const unexplained =
      paused &&
      this.buffers.some(({ exact, reached }) => exact?.episode !== paused || reached < paused);
    const look = writeLook(this.look);
    const state = [id, context, look, paused].join();
    const { needsEstimates } = this.stage;
    const received = this.buffers.map(({ points, maps, mapsWithEstimates }) => {
      return [points, (needsEstimates ? mapsWithEstimates : maps).length, needsEstimates];
    });
    const unmapped = this.buffers.some((buffer, side) => received[side][1] < buffer.mapped);
    const unfinished = this.buffers.some(({ more }) => more);
    const previous =
      !unfinished && this.previous?.more ? [this.previous.run.id, this.previous.points] : null;
    if (
      !episodes.length &&
      !unexplained &&
      !unmapped &&
      !unfinished &&
      !previous &&
      state === this.told &&
      !this.pending
    ) {
      return;
    }
    this.told = state;
    this.pending = { id: ++this.requests, at: performance.now() };
    this.ask({
      id: this.requests,
      run: id,
      kind,
      look,
      episodes,
      slack: this.slack(),
      paused,
      diagnose,
      received,
      previous,
    });
  }
}
