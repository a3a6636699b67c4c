// The Algorithms page without a server. It switches among prepared views, and its address says which.

import { BoxView } from "./box.js";
import { element } from "./dom.js";
import { ModelsView } from "./models.js";

/** `traces` are by world and agent, and `models` by the preset of contexts that were served. */
export function startExhibit(home, { traces, models }) {
  const link = Object.fromEntries(new URLSearchParams(location.search));
  const among = (options, key) => (Object.hasOwn(options, key) ? key : Object.keys(options)[0]);
  const note = (changes) => {
    Object.assign(link, changes);
    const given = Object.entries(link).filter(([, value]) => value);
    history.replaceState(null, "", `?${new URLSearchParams(given)}`);
  };
  const change = (changes) => {
    note(changes);
    show();
  };
  const noPosition = { line: "", round: "", step: "" };
  const box = new BoxView({ onMove: (position) => note({ ...noPosition, ...position }) });
  const sideBySide = new ModelsView({ onPreset: (served) => change({ served }) });
  const bar = element("div", { className: "cl-root cl-bar cl-exhibit" });

  function show() {
    const [world, compares] = [among(traces, link.world), link.view === "models"];
    const agent = among(traces[world], link.agent);
    const button = (text, pressed, changes) =>
      element("button", { "aria-pressed": pressed, onclick: () => change(changes) }, text);
    const agents = Object.entries(traces[world]).map(([name, { title }]) =>
      button(title, !compares && name === agent, { ...noPosition, view: "", agent: name }),
    );
    bar.replaceChildren(
      ...agents,
      button("Three side by side", compares, { view: "models" }),
      compares ? "" : button("Tiny world", world === "tiny", { world: world === "sea" && "tiny" }),
    );
    home.replaceChildren(bar, (compares ? sideBySide : box).root);
    if (compares) sideBySide.show(models[among(models, link.served)]);
    else box.show(traces[world][agent], link);
  }
  show();
}
