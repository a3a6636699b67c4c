// Mounts a view of the Algorithms page in Streamlit. It is called with every new `data`.

import { BoxView } from "../../cmdp_core/player/web/box.js";
import { ModelsView } from "../../cmdp_core/player/web/models.js";

const SETTLED = 250; // milliseconds without a step, after which the link follows

/** `viewIn` is that of `mount.js`, which keeps a view in an element. */
export function mountAlgorithms(component, viewIn) {
  const { data, parentElement } = component;
  parentElement.component = component;
  const choose = (changes) => parentElement.component.setTriggerValue("clicked", changes);
  const note = () => {
    if (!parentElement.isConnected || window.cmdpHistory.leaving()) return;
    window.cmdpHistory.acted = false; // so that Back leaves the page, and does not undo one step
    parentElement.component.setStateValue("ask", { ...view.position, at: performance.now() });
  };
  const onMove = () => {
    clearTimeout(parentElement.timer);
    parentElement.timer = setTimeout(note, SETTLED);
  };
  const serve = (served) => choose({ served });
  const view = viewIn(parentElement, () =>
    data.models
      ? new ModelsView({ onPreset: serve, onServe: serve })
      : new BoxView({ onMove, onChoose: choose }),
  );
  view.root.classList.toggle("cl-presenting", data.present);
  const isNew = parentElement.opened !== data.opened;
  if (isNew) window.cmdpHistory.arrive();
  if (isNew || parentElement.shown !== data.id) {
    view.show(data.models ?? data.trace, isNew ? data.position : undefined);
  }
  Object.assign(parentElement, { opened: data.opened, shown: data.id });
}
