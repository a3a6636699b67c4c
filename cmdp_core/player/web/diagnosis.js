// The lines that say how each whole run went, and offer the learner's advice.

import { element } from "./dom.js";
import { counted } from "./words.js";

export class Diagnoses {
  constructor(onAdvice) {
    this.onAdvice = onAdvice;
    this.root = element("div", { className: "cl-diagnoses", role: "status", hidden: true });
  }

  /** Shows a line for each buffer. With `advising`, a line has a button that takes its advice. */
  show(buffers, advising) {
    const state = JSON.stringify([
      buffers.map(({ run, diagnosis }) => [run.id, diagnosis]),
      advising,
    ]);
    if (state === this.state) return;
    this.state = state;
    this.root.hidden = !buffers.length;
    const lines = buffers.map(({ run, diagnosis }, side) => {
      const after = buffers.length > 1 ? `${run.title}, after` : "After";
      const when = `${after} ${counted(run.episodes, "episode")}`;
      const words = element(
        "span",
        {},
        element("b", {}, `${when}. `),
        diagnosis?.text ?? "Working out the diagnosis…",
      );
      const line = element("div", { "data-kind": diagnosis?.kind ?? "" }, words);
      if (advising && diagnosis?.action) {
        line.append(
          element(
            "button",
            { onclick: () => this.onAdvice(side, diagnosis.advice) },
            diagnosis.action,
          ),
        );
      }
      return line;
    });
    this.root.replaceChildren(...lines);
  }
}
