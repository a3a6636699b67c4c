// The line that says how the whole run went, and offers its advice.

import { element, setText } from "./dom.js";
import { integer } from "./words.js";

export class Verdict {
  constructor(onAdvice) {
    this.words = element("span");
    this.advice = element("button", { hidden: true, onclick: onAdvice });
    this.root = element("div", { className: "cl-verdict" }, this.words, this.advice);
  }

  /** `verdict` is a `Diagnosis`, once the server has played to the end. `whose` names the learner in a race. */
  show(verdict, episodes, whose, advising) {
    if (this.root.dataset.kind !== (verdict?.kind ?? "")) this.root.dataset.kind = verdict?.kind ?? "";
    setText(this.words, verdict ? `${whose ? `${whose}, after` : "After"} all ${integer(episodes)} episodes · ${verdict.text}` : "");
    setText(this.advice, verdict?.action ?? "");
    this.advice.hidden = !(advising && verdict?.action);
  }
}
