// A range of episodes as a moving picture: MP4 from the browser's encoder, or a GIF from the
// server.

import { fromBase64 } from "./buffer.js";
import { PRINT_THEME } from "./card.js";
import { download, element, setText } from "./dom.js";
import { PANELS } from "./look.js";
import { paintMarks } from "./marks.js";
import { QUICKEST_TRAVEL, travelTime } from "./pace.js";
import { SLIDE, slideMarks } from "./slide.js";
import { Stage } from "./stage.js";
import { integer } from "./words.js";

// The codec is H.264, which slide programs play.
const VIDEO = { mimeType: "video/mp4;codecs=avc1.4d001f", videoBitsPerSecond: 2_500_000 };
const VIDEO_RATE = 30;
const GIF_RATE = 10;
const GIF_SCALE = 0.75; // `player/gif.py` has the last two as well
const EPISODES_A_SECOND = 10;
const HOLD = 1000; // milliseconds for which the last episode stays

const PART_BYTES = 4e6;
const FILMED_PANELS = { ...PANELS, why: "Why" };

const nameOf = (runs) => `${runs[0].world}: ${runs.map(({ title }) => title).join(" against ")}`;
const pause = (time) => new Promise((resolve) => setTimeout(resolve, time));

/**
 * At most `most` episodes from `first` to `last`: those of the playback, or any if they are too
 * few.
 */
export function filmedEpisodes(held, first, last, most, any) {
  let pool = held.filter((episode) => first < episode && episode < last);
  if (any && pool.length < most / 2) {
    pool = Array.from({ length: most }, (_, at) =>
      Math.round(first + ((last - first) * at) / most),
    );
  }
  pool = [...new Set([first, ...pool, last])].filter((episode) => any || held.includes(episode));
  const count = Math.min(most, pool.length);
  return Array.from(
    { length: count },
    (_, at) => pool[Math.round((at * (pool.length - 1)) / Math.max(1, count - 1))],
  );
}

/**
 * Paints the film at any time after the last. It has a stage of its own, which is never on the
 * page.
 */
class Projector {
  constructor({ runs, buffers, look, options, luck, kind, context }, episodes, panels, length) {
    const stage = new Stage({ runs, buffers, look, options, luck, context, playing: true });
    stage.load(runs);
    stage.cards.occupancy.chosen = panels.chosen;
    this.stage = stage;
    this.runs = runs;
    this.buffers = buffers;
    this.kind = kind;
    this.episodes = episodes;
    this.at = -1;
    this.cards = panels.names.map((name) => stage.cards[name]);
    this.dwell = (length - HOLD) / episodes.length;
  }

  paint(canvas, time) {
    const { stage, runs, episodes, dwell, cards } = this;
    const due = Math.min(Math.floor(time / dwell), episodes.length - 1);
    while (this.at < due) {
      const episode = episodes[++this.at];
      const passing = this.at > 0 && episode !== episodes.at(-1) && dwell < QUICKEST_TRAVEL;
      const frames = this.buffers.map((buffer) => buffer.frame(this.kind, episode));
      stage.show(frames, time, { travel: travelTime(dwell), passing });
    }
    stage.animate(time);
    const heading = `${nameOf(runs)}, episode ${integer(episodes[due])}`;
    const pen = canvas.getContext("2d");
    const scale = canvas.width / SLIDE.width;
    pen.setTransform(scale, 0, 0, scale, 0, 0);
    paintMarks(pen, slideMarks(heading, cards, cards[0].credit), PRINT_THEME);
  }
}

export class Film {
  constructor(player) {
    const number = (label) =>
      element("input", { type: "number", min: 1, required: true, "aria-label": label });
    const row = (...parts) => element("div", { className: "cl-bar" }, ...parts);
    this.player = player;
    this.first = number("First episode");
    this.last = number("Last episode");
    this.seconds = number("Seconds");
    Object.assign(this.seconds, { value: 10, min: 2, max: 30 });
    this.boxes = Object.keys(FILMED_PANELS).map((name) =>
      element("input", { type: "checkbox", name }),
    );
    this.buttons = ["video", "GIF"].map((kind) =>
      element("button", { onclick: () => this.make(kind) }, `Save ${kind}`),
    );
    this.progress = element("progress", { hidden: true });
    this.words = element("span", { role: "status" });
    this.root = element(
      "dialog",
      { className: "cl-film", "aria-label": "Film", onclose: () => (this.job = null) },
      element("b", {}, "A moving picture for your slides"),
      row(...this.boxes.map((box) => element("label", {}, box, FILMED_PANELS[box.name]))),
      row("Episodes", this.first, "to", this.last, "in", this.seconds, "seconds"),
      row(...this.buttons, element("button", { onclick: () => this.root.close() }, "Close")),
      row(this.progress, this.words),
    );
  }

  open() {
    const { runs, stage, ask } = this.player;
    this.player.seek(this.player.episode);
    for (const box of this.boxes) box.checked = !stage.cards[box.name].root.hidden;
    this.first.max = this.last.max = this.last.value = runs[0].episodes;
    this.first.value = 1;
    this.buttons[0].hidden = !window.MediaRecorder?.isTypeSupported(VIDEO.mimeType);
    this.buttons[1].hidden = !ask;
    this.report(
      this.buttons[0].hidden
        ? "This browser cannot make MP4 video. Chrome, Edge and Safari can."
        : "",
    );
    this.root.showModal();
  }

  /** With a `share`, work is under way. */
  report(words, share) {
    setText(this.words, words);
    this.progress.hidden = share === undefined;
    this.progress.value = share ?? 0;
    this.buttons.forEach((button) => (button.disabled = share !== undefined));
  }

  async make(kind) {
    this.last.min = Number(this.first.value) + 1;
    if (![this.first, this.last, this.seconds].every((input) => input.reportValidity())) return;
    const job = (this.job = {});
    const advance = async (words, share, time = 0) => {
      if (this.job !== job) throw new Error("");
      this.report(words, share);
      await pause(time);
    };
    try {
      const length = 1000 * this.seconds.value;
      const projector = await this.prepare(length, advance);
      const content = await (kind === "GIF"
        ? this.gif(projector, length, advance)
        : this.video(projector, length, advance));
      if (this.job !== job) return;
      download(`${nameOf(this.player.runs)} film`, kind === "GIF" ? "gif" : "mp4", content);
      this.report(`Saved, ${(content.size / 1e6).toFixed(1)} MB.`);
    } catch (error) {
      if (this.job === job) this.report(error.message);
    } finally {
      this.player.wanted = [];
    }
  }

  /** Waits until the player has all that is to be shown. */
  async prepare(length, advance) {
    const { player } = this;
    const { runs, ask, stage } = player;
    const names = this.boxes.filter(({ checked }) => checked).map(({ name }) => name);
    if (!names.length) throw new Error("Choose at least one panel.");
    const held = runs[0].schedule.filter((episode) => ask || !player.missing(episode));
    const episodes = filmedEpisodes(
      held,
      Number(this.first.value),
      Number(this.last.value),
      (EPISODES_A_SECOND * length) / 1000,
      Boolean(ask),
    );
    if (!episodes.length) {
      throw new Error("This file holds none of those episodes. Give a wider range.");
    }
    player.wanted = episodes;
    for (
      let left = episodes;
      left.length || player.pending;
      left = episodes.filter((episode) => player.missing(episode))
    ) {
      player.sync();
      await advance("Playing the run…", 1 - left.length / episodes.length, 50);
    }
    return new Projector(player, episodes, { names, chosen: stage.cards.occupancy.chosen }, length);
  }

  /** The encoder records by the clock, so this takes as long as the film. */
  async video(projector, length, advance) {
    const [canvas, parts] = [element("canvas", SLIDE), []];
    projector.paint(canvas, 0);
    const recorder = new MediaRecorder(canvas.captureStream(VIDEO_RATE), VIDEO);
    recorder.ondataavailable = ({ data }) => parts.push(data);
    const stopped = new Promise((resolve) => (recorder.onstop = resolve));
    recorder.start();
    try {
      for (let [began, time] = [performance.now(), 0]; time < length;) {
        time = performance.now() - began;
        projector.paint(canvas, time);
        if (document.hidden) throw new Error("Keep this tab in view while it records.");
        await advance(
          "Recording…",
          time / length,
          1000 / VIDEO_RATE - (performance.now() - began - time),
        );
      }
    } finally {
      recorder.stop();
    }
    await stopped;
    if (!parts.some(({ size }) => size)) throw new Error("The browser's encoder gave no video.");
    return new Blob(parts, { type: "video/mp4" });
  }

  /** The frames go to the server in parts, since one message may hold only so much. */
  async gif(projector, length, advance) {
    const canvas = element("canvas", {
      width: GIF_SCALE * SLIDE.width,
      height: GIF_SCALE * SLIDE.height,
    });
    const count = Math.ceil((length * GIF_RATE) / 1000);
    let [frames, first, answer] = [[], 0, null];
    for (let at = 0; at < count; at++) {
      projector.paint(canvas, (1000 * at) / GIF_RATE);
      frames.push(canvas.toDataURL().split(",")[1]);
      const last = at === count - 1;
      await advance(last ? "Making the GIF…" : "Drawing…", (0.8 * at) / count);
      if (!last && frames.reduce((size, frame) => size + frame.length, 0) < PART_BYTES) continue;
      answer = await this.send({ frames, first, last, id: `${performance.now()}` });
      if (answer.problem) throw new Error(answer.problem);
      [frames, first] = [[], at + 1];
    }
    return new Blob([fromBase64(answer.gif)], { type: "image/gif" });
  }

  /** Resolves with the server's answer to one part of a GIF. */
  send(part) {
    return new Promise((resolve) => {
      this.deliver = (answer) => answer.id === part.id && resolve(answer);
      this.player.sendFilm(part);
    });
  }
}
