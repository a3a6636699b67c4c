// Plays a run. The cursor lives here; frames come from `ask`, or are all present in an export.

const LOOKAHEAD = 45; // frames asked for at a time
const PATIENCE = 4000; // milliseconds before a request is made again
const SETTLE = 400; // milliseconds without a new frame, after which Plotly redraws in full

class Player {
  constructor() {
    Object.assign(this, { episode: 1, playing: true, scrubbing: false, speed: 1 });
    Object.assign(this, { context: 0, slice: 0, views: {}, options: {}, panels: new Map() });
    Object.assign(this, { due: 0, clock: 0, requests: Date.now() });
    this.controls = new Controls(this);
    this.rows = [0, 1].map((row) => element("div", { className: `cl-row cl-row-${row}` }));
    const { bar, status, pickers } = this.controls;
    const parts = [bar, status, this.rows[0], pickers, this.rows[1]];
    this.root = element("div", { className: "cl-root cl-player" }, ...parts);
    setInterval(() => {
      if (!this.root.isConnected) return;
      this.panels.forEach((panel) => panel.card.restyle());
      this.sync();
    }, 500);
  }

  /** Starts on a run. The last one's regret stays as a faint line. */
  load(run) {
    if (run.id === this.run?.id) return;
    const finished = this.run && this.episode >= this.run.episodes;
    if (this.buffer?.points) {
      this.previous = this.buffer;
      this.previous.contexts.clear();
    }
    if (String(run.contexts) !== String(this.run?.contexts)) this.context = 0;
    if (this.slice > run.actions.length) this.slice = 0;
    if (this.playing || finished) Object.assign(this, { episode: 1, playing: true });
    Object.assign(this, { run, buffer: new RunBuffer(run), pending: null, told: null, shown: null });
    this.episode = Math.min(this.episode, run.episodes);
    for (const { id, row, control, views } of run.panels) {
      if (!this.panels.has(id)) {
        const panel = new Panel(id);
        this.panels.set(id, panel);
        this.rows[row].append(panel.card.root);
        if (views.length > 1 && control !== "show") panel.card.tools.append(this.controls.view(control));
      }
      this.panels.get(id).card.resetZoom();
    }
    this.controls.describe(run);
  }

  /** `start` is a link's episode and context. Each link is followed once. */
  configure(options, resumed = false) {
    const { start } = options;
    const reconnected = resumed && start?.episode === null;
    if (start && start.token !== this.options.start?.token && !reconnected) {
      this.context = start.context;
      this.playing = start.episode === null;
      this.episode = Math.min(start.episode ?? 1, this.run.episodes);
      this.previous = null;
      this.controls.describe(this.run);
    }
    if (options.hideTruth !== this.options.hideTruth) this.shown = null;
    this.options = options;
    this.controls.link.hidden = !options.query;
    this.root.dataset.mode = options.mode ?? "";
  }

  receive(reply) {
    this.buffer.add(reply);
    if (reply.id === this.pending?.id) this.pending = null;
    this.refresh();
  }

  set(changes) {
    Object.assign(this, changes, { shown: null });
    this.refresh();
  }

  toggle() {
    if (!this.playing && this.episode >= this.run.episodes) this.restart();
    else {
      Object.assign(this, { playing: !this.playing, scrubbing: false, due: 0 });
      this.refresh();
    }
  }

  restart() {
    this.set({ episode: 1, playing: true, scrubbing: false, due: 0 });
  }

  /** One episode; in an export, which holds frames only, one frame. */
  step(by) {
    const { schedule } = this.run;
    const at = countBelow(schedule, this.episode) + by;
    this.seek(this.ask ? this.episode + by : (schedule[at] ?? this.episode));
  }

  seek(episode, scrubbing = false) {
    this.episode = Math.max(1, Math.min(Math.round(episode), this.run.episodes));
    if (!this.ask) this.episode = this.buffer.nearest(this.context, this.episode).episode;
    Object.assign(this, { playing: false, scrubbing });
    this.controls.typed = null;
    this.refresh();
  }

  refresh() {
    this.draw();
    this.sync();
    if (this.playing && !this.ticking) {
      this.ticking = true;
      this.clock = performance.now();
      requestAnimationFrame((now) => this.tick(now));
    }
  }

  /** Moves on by the clock, but at normal speed never past a frame that was not shown. */
  tick(now) {
    this.ticking = this.playing && this.root.isConnected;
    if (!this.ticking) return;
    requestAnimationFrame((later) => this.tick(later));
    const most = Math.ceil(this.speed);
    const earned = (Math.max(0, now - this.clock) / 1000) * this.run.rate * this.speed;
    this.due = Math.min(this.due + earned, most + 0.9);
    this.clock = now;
    if (this.due < 1 || this.shown?.episode !== this.episode) return;
    const { schedule, episodes } = this.run;
    const next = countBelow(schedule, this.episode + 1);
    for (const episode of schedule.slice(next, next + Math.floor(this.due))) {
      if (!this.buffer.frame(this.context, episode)) break;
      this.episode = episode;
      this.due -= 1;
    }
    if (this.episode >= episodes) this.playing = false;
    this.draw();
    this.sync();
  }

  draw() {
    const { buffer, previous, slice, context, episode } = this;
    const frame = buffer.nearest(context, episode);
    if (frame && frame !== this.shown) {
      this.shown = frame;
      for (const { id, control, views, truth } of this.run.panels) {
        const hidden = Boolean(truth && this.options.hideTruth);
        const view = views[this.views[control] ?? 0];
        this.panels.get(id).show(view, frame, { buffer, previous, slice, hidden });
      }
      clearTimeout(this.settling);
      this.settling = setTimeout(() => this.panels.forEach(({ card }) => card.settle()), SETTLE);
      Object.assign(this.root.dataset, { episode: frame.episode, run: this.run.id, context });
    }
    const progress = `Simulating: ${buffer.reached.toLocaleString("en")} episodes so far…`;
    const far = !frame || episode - frame.episode > 1;
    this.controls.update(far && this.ask ? progress : frame.status);
  }

  /** Asks for what is missing, and reports a pause. One request is under way at a time. */
  sync() {
    if (!this.ask || !this.root.isConnected) return;
    if (this.pending && performance.now() - this.pending.at < PATIENCE) return;
    const { schedule, id, lead } = this.run;
    const { context, episode } = this;
    const missing = (wanted) => !this.buffer.frame(context, wanted);
    const episodes = missing(episode) ? [episode] : [];
    if (this.playing) {
      const ahead = schedule.slice(countBelow(schedule, episode + 1));
      if (ahead.slice(0, lead * Math.ceil(this.speed)).some(missing)) {
        episodes.push(...ahead.filter(missing).slice(0, LOOKAHEAD * Math.ceil(this.speed)));
      }
    }
    const paused = this.playing || this.scrubbing ? null : episode;
    const state = `${id} ${context} ${paused}`;
    if (!episodes.length && state === this.told && !this.pending) return;
    this.told = state;
    this.pending = { id: ++this.requests, at: performance.now() };
    this.ask({ id: this.requests, run: id, context, episodes, paused, points: this.buffer.points });
  }
}
