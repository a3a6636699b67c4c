// The player's buttons and scrubber.

import { element, picker, setOptions, setText } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { writeLook } from "./look.js";
import { SPEEDS, WALK } from "./pace.js";
import { integer } from "./words.js";

/** Whether the text reached the clipboard. A page served over plain HTTP has none. */
async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    window.prompt("Copy this link:", text);
    return false;
  }
}

export class Controls {
  constructor(player, pickers) {
    this.player = player;
    const button = (text, key, onclick, className = "") => element("button", { title: `Key: ${key}`, onclick, className }, text);
    this.play = button("Play", "Space", () => player.toggle(), "cl-primary");
    this.scrubber = element("input", { type: "range", min: 1, step: 1, "aria-label": "Scrubber" });
    this.scrubber.oninput = () => player.seek(Number(this.scrubber.value), { scrubbing: true });
    this.scrubber.onchange = this.scrubber.onpointerup = () => player.seek(Number(this.scrubber.value));
    this.number = element("input", { type: "number", min: 1, "aria-label": "Episode" });
    this.number.onfocus = () => player.seek(player.episode);
    this.number.onchange = () => player.seek(Number(this.number.value) || player.episode);
    this.total = element("span");
    this.speed = picker("Speed", (speed) => player.set({ speed }));
    this.speed.title = "Keys: − and +";
    setOptions(this.speed, SPEEDS.map((speed) => [speed, speed === WALK ? "Slow" : `${speed}×`]), 1);
    this.link = element("button", { className: "cl-extra", onclick: () => this.copyLink() }, "Copy link");
    this.root = element(
      "div",
      { className: "cl-bar cl-transport" },
      button("Restart", "R", () => player.restart()),
      button("Back", "←", () => player.step(-1)),
      this.play,
      button("Step", "→", () => player.step(1)),
      this.scrubber,
      element("label", {}, "Episode", this.number, this.total),
      this.speed,
      ...pickers,
      element("button", { className: "cl-extra", title: "Save a video or GIF for slides", onclick: () => player.film.open() }, "Film"),
      this.link,
    );

    const faster = (by) => () => player.set({ speed: SPEEDS[SPEEDS.indexOf(player.speed) + by] ?? player.speed });
    const restart = () => player.restart();
    const keys = { " ": () => player.toggle(), ArrowRight: () => player.step(1), ArrowLeft: () => player.step(-1) };
    listenToKeys({ ...keys, r: restart, R: restart, "+": faster(1), "=": faster(1), "-": faster(-1) }, () => player.visible);
  }

  update() {
    const { playing, episode, speed, runs, options } = this.player;
    setText(this.play, playing ? "Pause" : "Play");
    setText(this.total, `of ${integer(runs[0].episodes)}`);
    if (this.most !== runs[0].episodes) this.scrubber.max = this.number.max = this.most = runs[0].episodes;
    if (this.link.hidden !== !options.query) this.link.hidden = !options.query;
    this.scrubber.value = episode;
    this.speed.value = speed;
    if (this.typed !== episode) this.number.value = this.typed = episode;
  }

  async copyLink() {
    const { player } = this;
    await player.caughtUp(); // the click may have just committed a value that was being typed
    const { episode, context, look, options } = player;
    const link = new URL(`${options.path}?${options.query}`, location.href);
    link.searchParams.set("episode", episode);
    if (context >= 0) link.searchParams.set("context", context);
    if (writeLook(look)) link.searchParams.set("look", writeLook(look));
    if (!(await copyText(link.href))) return;
    setText(this.link, options.upload ? "Copied, without your table" : "Copied");
    setTimeout(() => setText(this.link, "Copy link"), 2500);
  }
}
