// A button that opens a small sheet of settings, and the controls that go on one.

import { element } from "./dom.js";

export class Menu {
  /** The button shows `face`, and is called `label`. */
  constructor(face, label) {
    this.sheet = element("div", { className: "cl-sheet" });
    const button = element("summary", { title: label, "aria-label": label }, face);
    this.root = element("details", { className: "cl-menu" }, button, this.sheet);
    this.root.ontoggle = () => {
      this.listening?.abort();
      if (!this.root.open) return;
      const { signal } = (this.listening = new AbortController());
      addEventListener("pointerdown", ({ target }) => this.root.contains(target) || this.close(), {
        signal,
      });
      addEventListener("keydown", ({ key }) => key === "Escape" && this.close(), { signal });
    };
  }

  close() {
    this.root.open = false;
  }

  /** Adds a row above those at the sheet's foot, and returns it. */
  add(row) {
    this.sheet.insertBefore(row, this.sheet.querySelector(".cl-foot"));
    return row;
  }

  /** Adds a button that closes the menu. */
  addAction(text, action) {
    const onclick = () => {
      this.close();
      action();
    };
    return this.add(element("button", { onclick }, text));
  }

  /** Adds a select box. Its `set` takes options as [value, text], and hides a lone one. */
  addChoice(label, onChange) {
    const select = element("select", {
      "aria-label": label,
      onchange: () => onChange(select.value),
    });
    const row = this.add(element("label", {}, element("span", {}, label), select));
    let shown;
    const set = (options, value) => {
      if (shown !== (shown = JSON.stringify(options))) {
        select.replaceChildren(
          ...options.map(([one, text]) => element("option", { value: one }, text)),
        );
      }
      select.value = value;
      row.hidden = options.length < 2;
    };
    return { set };
  }

  /** Adds a check box. Its `set` takes whether it is checked, and whether it applies. */
  addSwitch(label, onChange) {
    const box = element("input", { type: "checkbox", onchange: () => onChange(box.checked) });
    const row = this.add(element("label", {}, box, label));
    const set = (checked, applies) => {
      box.checked = checked;
      row.hidden = !applies;
    };
    return { set };
  }

  /** Adds a slider from 0, which stands for all. Its `set` takes the value and the most, or 0. */
  addSlider(label, onChange) {
    const oninput = () => onChange(Number(slider.value));
    const slider = element("input", { type: "range", min: 0, "aria-label": label, oninput });
    const shown = element("output");
    const row = this.add(element("label", {}, element("span", {}, label), slider, shown));
    const set = (value, most) => {
      Object.assign(slider, { max: most, value });
      shown.textContent = value || "all";
      row.hidden = !most;
    };
    return { set };
  }
}
