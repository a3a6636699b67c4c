// The Why panel: for each action in one state, its estimated value and what its bonuses add.

import { fitted, inset, textWidth } from "./arrange.js";
import { unpack } from "./buffer.js";
import { COLOURS } from "./colours.js";
import { element } from "./dom.js";
import { legendRows } from "./legend.js";
import { PictureCard } from "./picture.js";
import { apart } from "./words.js";

const MOST_BARS = 8;

/**
 * `bars` have an action, a value, a bonus and a probability. Each value runs from 0, and its bonus
 * goes on from there. Without `valued`, the bars show the probabilities.
 */
export function whyMarks(bars, valued, box, type) {
  const own = (bar) => (valued ? bar.value : bar.probability);
  const total = (bar) => own(bar) + (valued ? bar.bonus : 0);
  const ranked = bars.toSorted((a, b) => b.probability - a.probability || total(b) - total(a));
  const best = ranked.slice(0, Math.min(MOST_BARS, Math.floor(box.height / (1.1 * type))));
  const shown = bars.filter((bar) => best.includes(bar));
  const texts = apart(shown.map(total));

  const names = Math.min(
    0.3 * box.width,
    Math.max(...shown.map(({ action }) => textWidth(action, type))),
  );
  const area = inset(box, {
    left: names + 1.6 * type,
    right: 1.15 * textWidth(texts[0], type) + type,
  });
  const low = Math.min(0, ...shown.map(own));
  const high = Math.max(0, ...shown.map(total));
  const pixel = (value) => area.x + (area.width * (value - low)) / (high - low || 1);
  const row = Math.min(box.height / shown.length, 2.8 * type);
  const least = ranked.at(-1).probability;

  return shown.flatMap((bar, at) => {
    const y = box.y + row * (at + 0.5);
    const bold = bar.probability > least;
    // A bonus runs back over a value below 0, so there the two share the row.
    const split = own(bar) < 0 && bar.bonus > 0;
    const part = (from, to, fill, shift) => {
      const [left, right] = [pixel(from), pixel(to)].sort((a, b) => a - b);
      const [middle, thick] = split ? [y + 0.2 * shift * row, 0.38 * row] : [y, 0.7 * row];
      const marks = [
        { rect: [left, middle - thick / 2, right - left, thick], fill, alpha: bold ? 1 : 0.45 },
      ];
      const label = {
        text: (to - from).toFixed(2),
        x: (left + right) / 2,
        y: middle,
        size: 0.9 * type,
      };
      const fits = valued && right - left > textWidth(label.text, type) + 4 && thick > 0.85 * type;
      return fits ? [...marks, { ...label, fill: bold ? "#ffffff" : "ink" }] : marks;
    };
    const name = (bold ? "▸ " : "") + fitted(bar.action, names + 1, type);
    return [
      { text: name, x: area.x - 0.4 * type, y, size: type, anchor: "end", bold, bar },
      ...part(0, own(bar), valued ? COLOURS.learner : COLOURS.neutral, -1),
      ...part(own(bar), total(bar), COLOURS.bonus, 1),
      {
        text: texts[at],
        x: pixel(Math.max(0, total(bar))) + 0.35 * type,
        y,
        size: type,
        anchor: "start",
        bold,
      },
    ];
  });
}

export class WhyPanel extends PictureCard {
  constructor(onClose) {
    super("why", "Why");
    this.tools.append(element("button", { onclick: onClose }, "Close"));
  }

  /** `whose` names the learner in a race. */
  show(run, frame, place, whose) {
    if (frame === this.shown && place === this.place) return;
    const values = unpack(frame.why);
    const [, places, actions] = frame.why.shape;
    const { scale, offset, horizon, addedSteps } = run.scene.units;
    const part = (which, at) => values[(which * places + place) * actions + at];
    const step = frame.steps[place];
    this.bars = run.scene.actions.map((action, at) => ({
      action,
      value: scale * part(0, at) + offset * (horizon - Math.max(step, addedSteps)),
      bonus: scale * part(1, at),
      probability: part(2, at),
    }));
    const where = [whose, run.scene.names[place], `step ${step + 1}`].filter(Boolean).join(", ");
    this.shown = frame;
    this.place = place;
    this.ready = true;
    this.subject = `episode ${frame.episode}, ${where}`;

    const { model, bonus } = run.has;
    this.legend = [
      { text: model ? "estimated value" : "Q, with any later optimism", colour: COLOURS.learner },
    ];
    if (bonus) {
      this.legend.push({
        text: model ? "bonuses to come" : "this step's bonus",
        colour: COLOURS.bonus,
      });
    }
    if (!frame.valued) this.legend = [];
    const totals = this.bars.map((bar) => bar.value + bar.bonus).sort((a, b) => b - a);
    let rule = totals[0] - totals[1] < 1e-6 ? "A tie is drawn at random." : "The highest is taken.";
    const uniform = this.bars.every(({ probability }) => probability === this.bars[0].probability);
    if (actions > 1 && uniform) rule = "The choice is random.";
    const caption = frame.valued
      ? `Q of each action, to the episode's end. ${rule}`
      : "The probability of each action.";
    this.describe(this.name, caption, where);
    this.draw();
  }

  marks(box, type) {
    const legend = legendRows(this.legend, box, 0.95 * type);
    const bars = whyMarks(
      this.bars,
      this.shown.valued,
      inset(box, { top: legend.height + 0.3 * type }),
      type,
    );
    if (this.onScreen) this.names = bars.filter(({ bar }) => bar);
    return [...legend.marks, ...bars];
  }

  /** A part that is too short for its number has it here. */
  at(_, y) {
    const row = this.names?.find((mark) => Math.abs(mark.y - y) < 0.9 * mark.size);
    if (!row || !this.shown.valued) return null;
    const { action, value, bonus } = row.bar;
    return { words: `${action}: value ${value.toFixed(2)}, bonus ${bonus.toFixed(2)}` };
  }

  rows() {
    const { episode, name: context, steps } = this.shown;
    const step = steps[this.place] + 1;
    return this.bars.map(({ action, value, bonus, probability }) => {
      return { episode, context, step, action, estimated_value: value, bonus, probability };
    });
  }
}
