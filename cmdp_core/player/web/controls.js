// The player's buttons, its scrubber, and the menu of playback.

import { element, setText } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { PANELS, writeLook } from "./look.js";
import { Menu } from "./menu.js";
import { SLOW, SPEEDS } from "./pace.js";
import { integer } from "./words.js";

const COPIED_FOR = 2500; // milliseconds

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

/** A button that `player.css` draws as an icon. */
function iconButton(name, key, onclick) {
  return element("button", {
    className: "cl-icon",
    "aria-label": name,
    title: `${name} (key: ${key})`,
    onclick,
  });
}

export class Controls {
  constructor(player) {
    this.player = player;
    this.play = iconButton("Pause", "Space", () => player.toggle());
    this.play.classList.add("cl-primary");
    this.scrubber = element("input", { type: "range", min: 1, step: 1, "aria-label": "Scrubber" });
    this.scrubber.oninput = () => player.seek(Number(this.scrubber.value), { scrubbing: true });
    this.scrubber.onchange = this.scrubber.onpointerup = () =>
      player.seek(Number(this.scrubber.value));
    this.number = element("input", { type: "number", min: 1, "aria-label": "Episode" });
    this.number.onfocus = () => player.seek(player.episode);
    this.number.onchange = () => player.seek(Number(this.number.value) || player.episode);
    this.total = element("span");
    this.inspect = element(
      "button",
      { onclick: () => player.inspect(), title: "Open this episode in the algorithm's box" },
      "Line by line",
    );

    this.panelButtons = Object.entries(PANELS).map(([name, title]) =>
      element("button", { name, onclick: () => this.togglePanel(name) }, title),
    );
    this.panels = element(
      "div",
      { className: "cl-panels", role: "group", "aria-label": "Panels" },
      ...this.panelButtons,
    );
    this.link = element("button", { onclick: () => this.copyLink() }, "Copy link");
    const film = element("button", { onclick: () => player.film.open() }, "Film: a video or GIF");
    this.share = element("div", { className: "cl-root cl-share" }, this.link, film);
    this.menu = new Menu("⋯", "Menu of playback");
    this.speed = this.menu.addChoice("Speed", (speed) => player.set({ speed: Number(speed) }));
    this.menu.addAction("Restart", () => player.restart());

    this.root = element(
      "div",
      { className: "cl-bar cl-transport" },
      iconButton("Back", "←", () => player.step(-1)),
      this.play,
      iconButton("Step", "→", () => player.step(1)),
      this.scrubber,
      element("label", {}, element("span", {}, "episode"), this.number, this.total),
      this.inspect,
      this.menu.root,
    );

    const faster = (by) => () =>
      player.set({ speed: SPEEDS[SPEEDS.indexOf(player.speed) + by] ?? player.speed });
    const restart = () => player.restart();
    const keys = {
      " ": () => player.toggle(),
      ArrowRight: () => player.step(1),
      ArrowLeft: () => player.step(-1),
    };
    listenToKeys(
      { ...keys, r: restart, R: restart, "+": faster(1), "=": faster(1), "-": faster(-1) },
      () => player.visible,
    );
  }

  /** Shows the controls that suit the player's mode and look. */
  arrange() {
    const { options, presenting, small, speed, stage } = this.player;
    this.speed.set(
      SPEEDS.map((one) => [one, one === SLOW ? "Every episode, slowly" : `${one}×`]),
      speed,
    );
    this.link.hidden = !options.query;
    // On Live's own page, the page's Share has these buttons.
    if (options.mode !== "full" && this.share.parentNode !== this.menu.sheet) {
      this.menu.add(this.share);
    }
    if (options.mode === "full" && this.share.parentNode === this.menu.sheet) this.share.remove();
    this.panels.hidden = !presenting;
    if (small && this.panels.parentNode !== this.menu.sheet) this.menu.sheet.prepend(this.panels);
    if (!small && this.panels.parentNode !== this.root) this.menu.root.before(this.panels);
    for (const button of this.panelButtons) {
      button.setAttribute("aria-pressed", stage.chosen.includes(button.name));
    }
  }

  update() {
    const { playing, scrubbing, episode, runs, options } = this.player;
    const action = playing ? "Pause" : "Play";
    if (this.play.ariaLabel !== action) {
      Object.assign(this.play, { ariaLabel: action, title: `${action} (key: Space)` });
    }
    // It takes room from the scrubber, which must not change under the pointer.
    if (!scrubbing) this.inspect.hidden = playing || !options.inspecting;
    setText(this.total, `of ${integer(runs[0].episodes)}`);
    if (this.most !== runs[0].episodes) {
      this.scrubber.max = this.number.max = this.most = runs[0].episodes;
    }
    this.scrubber.value = episode;
    if (this.typed !== episode) this.number.value = this.typed = episode;
  }

  /** Shows or hides a panel of a presentation. The last one stays. */
  togglePanel(name) {
    const { chosen } = this.player.stage;
    const panels = Object.keys(PANELS).filter((one) => chosen.includes(one) !== (one === name));
    if (panels.length) this.player.changeLook({ panels });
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
    setTimeout(() => setText(this.link, "Copy link"), COPIED_FOR);
  }
}
