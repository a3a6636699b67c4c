// One picture of a film: some of the player's panels on a 16:9 slide.

import { inset, typeFor } from "./arrange.js";
import { wrapped } from "./words.js";

export const SLIDE = { width: 1280, height: 720 };
const MARGIN = 28;
const TITLE = 26;

/** `cards` are the player's panels, two to a row. `credit` has the run's settings. */
export function slideMarks(heading, cards, credit) {
  const stamp = wrapped(credit, 190);
  const top = 62;
  const foot = SLIDE.height - 8 - 16 * stamp.length;
  const columns = Math.min(2, cards.length);
  const width = (SLIDE.width - MARGIN) / columns - MARGIN;
  const height = (foot - top) / Math.ceil(cards.length / columns);
  const panels = cards.flatMap((card, at) => {
    const x = MARGIN + (at % columns) * (width + MARGIN);
    const y = top + Math.floor(at / columns) * height;
    const box = inset({ x, y, width, height }, { top: 1.5 * TITLE, bottom: 8 });
    const title = {
      text: card.name,
      x,
      y: y + 0.7 * TITLE,
      size: TITLE,
      bold: true,
      anchor: "start",
    };
    return [title, ...(card.ready ? card.marks(box, typeFor(box)) : [])];
  });
  return [
    { rect: [0, 0, SLIDE.width, SLIDE.height], fill: "paper" },
    { text: heading, x: MARGIN, y: 34, size: 32, bold: true, anchor: "start" },
    ...panels,
    ...stamp.map((text, at) => ({
      text,
      x: MARGIN,
      y: foot + 16 * (at + 0.5),
      size: 13,
      anchor: "start",
    })),
  ];
}
