// The player's buttons, scrubber, pickers and keys.

const SPEEDS = [0.25, 0.5, 1, 2, 4];

function picker(label, onChange) {
  const select = element("select", { "aria-label": label });
  select.onchange = () => {
    onChange(Number(select.value));
    if (!select.matches(":focus-visible")) select.blur(); // so that the keys reach the player
  };
  return select;
}

/** Sets a picker's options, given as [value, text]. */
function setOptions(select, options, value) {
  const text = JSON.stringify(options);
  if (select.options.text !== text) {
    select.replaceChildren(...options.map(([value, name]) => element("option", { value }, name)));
    select.options.text = text;
  }
  select.value = value;
}

async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    window.prompt("Copy this link:", text); // a page served over plain HTTP has no clipboard
  }
}

class Controls {
  constructor(player) {
    this.player = player;
    const button = (text, keys, onclick, className = "") =>
      element("button", { title: `Key: ${keys}`, onclick, className }, text);
    this.play = button("Play", "Space", () => player.toggle(), "cl-primary");
    this.scrubber = element("input", { type: "range", min: 1, step: 1, "aria-label": "Scrubber" });
    this.scrubber.oninput = () => player.seek(Number(this.scrubber.value), true);
    this.scrubber.onchange = () => player.seek(Number(this.scrubber.value));
    this.number = element("input", { type: "number", min: 1, "aria-label": "Episode" });
    this.number.onfocus = () => player.seek(player.episode);
    this.number.onchange = () => player.seek(Number(this.number.value) || player.episode);
    this.total = element("span");
    this.speed = picker("Speed", (speed) => player.set({ speed }));
    this.speed.title = "Keys: − and +";
    setOptions(this.speed, SPEEDS.map((speed) => [speed, `${speed}×`]), 1);
    this.link = element("button", { onclick: () => this.copyLink() }, "Copy link");
    this.bar = element(
      "div",
      { className: "cl-bar" },
      this.play,
      button("Step", "→ (and ← for back)", () => player.step(1)),
      button("Restart", "R", () => player.restart()),
      this.scrubber,
      element("label", {}, "Episode", this.number, this.total),
      this.speed,
      this.link,
    );

    this.context = picker("Context", (context) => player.set({ context }));
    this.slice = picker("Action", (slice) => player.set({ slice }));
    this.views = {};
    const label = (text, select) => element("label", {}, text, select);
    this.status = element("span", { className: "cl-status", role: "status" });
    this.pickers = element(
      "div",
      { className: "cl-bar" },
      label("Context", this.context),
      label("Show", this.view("show")),
      label("Action", this.slice),
    );
    document.addEventListener("keydown", (event) => this.onKey(event));
  }

  /** The picker of a named control. */
  view(control) {
    const choose = (at) => this.player.set({ views: { ...this.player.views, [control]: at } });
    return (this.views[control] ??= picker(control === "show" ? "Show" : `View of ${control}`, choose));
  }

  describe(run) {
    const { player } = this;
    this.scrubber.max = this.number.max = run.episodes;
    this.total.textContent = `of ${run.episodes.toLocaleString("en")}`;
    setOptions(this.context, run.contexts, player.context);
    setOptions(this.slice, ["as played", ...run.actions].map((name, at) => [at, name]), player.slice);
    for (const { control, views } of run.panels) {
      setOptions(this.view(control), views.map(({ name }, at) => [at, name]), player.views[control] ?? 0);
    }
  }

  update(status) {
    const { playing, episode, speed } = this.player;
    const text = playing ? "Pause" : "Play";
    if (this.play.textContent !== text) this.play.textContent = text;
    if (this.status.textContent !== status) this.status.textContent = this.status.title = status;
    this.status.setAttribute("aria-live", playing ? "off" : "polite");
    this.scrubber.value = episode;
    this.speed.value = speed;
    if (this.typed !== episode) this.number.value = this.typed = episode;
  }

  async copyLink() {
    const { episode, context, options } = this.player;
    const link = new URL(`${options.path}?${options.query}`, location.href);
    link.searchParams.set("episode", episode);
    link.searchParams.set("context", context);
    await copyText(link.href);
    this.link.textContent = options.upload ? "Copied, without your table" : "Copied";
    setTimeout(() => (this.link.textContent = "Copy link"), 2500);
  }

  onKey(event) {
    const { player } = this;
    if (!player.root.isConnected || event.ctrlKey || event.metaKey || event.altKey) return;
    const { target, key } = event;
    // Keys belong to what has the focus, where it has a use for them.
    if (target.closest("textarea, select, input:not([type=range], [type=radio], [type=checkbox])")) return;
    const ours = this.bar.contains(target);
    if (key === " " && !ours && target.closest("button, summary, a, [type=checkbox]")) return;
    if (key.startsWith("Arrow") && !ours && target.closest("input, [role=slider], [role=tab], [role=radio]")) return;
    const faster = (by) => {
      player.set({ speed: SPEEDS[SPEEDS.indexOf(player.speed) + by] ?? player.speed });
    };
    const action = {
      " ": () => player.toggle(),
      ArrowRight: () => player.step(1),
      ArrowLeft: () => player.step(-1),
      r: () => player.restart(),
      R: () => player.restart(),
      "+": () => faster(1),
      "=": () => faster(1),
      "-": () => faster(-1),
    }[key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
