// The Why panel: for each action in one place, its estimated value plus its bonus.

import { unpack } from "./buffer.js";
import { PictureCard } from "./picture.js";
import { apart, shortened } from "./words.js";

const MOST_BARS = 8;
const [VALUE_COLOUR, BONUS_COLOUR] = ["#1380D3", "#8F6BD8"];

/** `bars` have an action, a value, a bonus and a chance. Without `valued`, only the chance counts. Values start at `floor`. */
export function whyMarks(bars, valued, box, type, floor = 0) {
  const total = (bar) => (valued ? bar.value + bar.bonus : bar.chance);
  const best = [...bars].sort((a, b) => b.chance - a.chance || total(b) - total(a)).slice(0, Math.min(MOST_BARS, Math.floor(box.height / type)));
  const shown = bars.filter((bar) => best.includes(bar));
  const [top, least] = [Math.max(...shown.map(total)) || 1, Math.min(...bars.map((bar) => bar.chance))];
  const texts = apart(shown.map((bar) => total(bar) + (valued ? floor : 0)));
  const longest = Math.min(12, Math.max(...shown.map((bar) => bar.action.length)));
  const left = box.x + (0.55 * longest + 1.6) * type;
  const room = box.x + box.width - left - (0.6 * texts[0].length + 1) * type;
  const row = Math.min(box.height / shown.length, 2.4 * type);
  return shown.flatMap((bar, at) => {
    const [y, thick, bold] = [box.y + row * (at + 0.5), 0.68 * row, bar.chance > least];
    const [value, all] = [valued ? bar.value : bar.chance, total(bar)].map((length) => (room * Math.max(0, length)) / top);
    const part = (amount, from, length) => (valued && length > 2.6 * type ? [{ text: amount.toFixed(2), x: left + from + length / 2, y, size: 0.9 * type, fill: bold ? "#fff" : "ink" }] : []);
    return [
      { text: (bold ? "▸ " : "") + shortened(bar.action, 12), x: left - 0.4 * type, y, size: type, anchor: "end", bold, bar },
      { rect: [left, y - thick / 2, value, thick], fill: valued ? VALUE_COLOUR : "#8A8F98", alpha: bold ? 1 : 0.5 },
      { rect: [left + value, y - thick / 2, all - value, thick], fill: BONUS_COLOUR, alpha: bold ? 1 : 0.5 },
      { text: texts[at], x: left + all + 0.35 * type, y, size: type, anchor: "start", bold },
      ...part(bar.value + floor, 0, value),
      ...part(bar.bonus, value, all - value),
    ];
  });
}

export class Why extends PictureCard {
  constructor(id) {
    super(id);
    this.printed = { width: 720, height: 220 };
  }

  show(run, frame, chosen) {
    const place = chosen ?? run.scene.firstChoice;
    if (frame === this.shown && place === this.place) return;
    const [values, [, places, actions]] = [unpack(frame.why), frame.why.shape];
    const { scale, offset, horizon } = run.scene.units;
    const part = (which, at) => values[(which * places + place) * actions + at];
    this.bars = run.scene.actions.map((action, at) => ({ action, value: scale * part(0, at), bonus: scale * part(1, at), chance: part(2, at) }));
    this.floor = offset * (horizon - frame.steps[place]);
    const where = `${run.scene.names[place]}, step ${frame.steps[place] + 1}`;
    Object.assign(this, { shown: frame, place, ready: true, credit: run.credit, subject: `episode ${frame.episode}, ${where}` });
    const totals = this.bars.map(({ value, bonus }) => value + bonus).sort((a, b) => b - a);
    let rule = totals[0] - totals[1] < 1e-6 ? "A tie: it draws." : "Longest wins.";
    if (actions > 1 && this.bars.every(({ chance }) => chance === this.bars[0].chance)) rule = "It picks at random.";
    const parts = run.has.bonus ? "Expected reward, then bonus" : "Expected reward";
    this.describe("Why", frame.valued ? `${parts}, summed over the rest of the episode. ${rule}` : "The chance of each action.", where);
    this.draw();
  }

  /** A part that is too short for its number has it here. */
  at(_, y) {
    const row = this.marks(this.box, this.theme.size).find((mark) => mark.bar && Math.abs(mark.y - y) < 0.9 * mark.size);
    if (!row || !this.shown.valued) return null;
    const { action, value, bonus } = row.bar;
    return { index: null, words: `${action}: expected reward ${(value + this.floor).toFixed(2)}, bonus ${bonus.toFixed(2)}` };
  }

  marks(box, type) {
    return whyMarks(this.bars, this.shown.valued, box, type, this.floor);
  }

  rows() {
    const { episode, name: context, steps } = this.shown;
    return this.bars.map(({ action, value, bonus, chance }) => ({ episode, context, step: steps[this.place] + 1, action, estimated_value: value + this.floor, bonus, chance }));
  }
}
