// The player's keys.

const TYPED_INTO =
  "textarea, dialog, [role=dialog], [role=combobox], input:not([type=range], [type=radio], [type=checkbox])";

/**
 * Calls `actions[key]` while `active()`. A control keeps the keys that it has a use for, unless a
 * click merely left the focus on it.
 */
export function listenToKeys(actions, active) {
  let [clicked, taken] = [false, null];
  addEventListener("pointerdown", () => (clicked = true), true);
  const take = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  const onKey = (event) => {
    const { target, key } = event;
    if (key === "Tab") clicked = false;
    if (
      !actions[key] ||
      !active() ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      target.closest(TYPED_INTO)
    ) {
      return;
    }
    const ours = target.closest(".cl-transport :is(button, input)");
    if (key.startsWith("Arrow") && !ours && target.closest("[role=slider], [type=range]")) return;
    if (
      !clicked &&
      !ours &&
      target.closest("button, summary, a, select, input, [role=tab], [role=radio]")
    ) {
      return;
    }
    if (!clicked && key === " " && target.closest("button")) return;
    take(event);
    taken = key;
    actions[key]();
  };
  addEventListener("keydown", onKey, true);
  // Some controls act when a key comes up.
  addEventListener("keyup", (event) => event.key === taken && (take(event), (taken = null)), true);
}

let leaving = false;

/**
 * In a frame, such as a slide's, the keys go back to the page around it after each use of the
 * pointer.
 */
export function leaveKeysToParent() {
  if (leaving || parent === window) return;
  leaving = true;
  let pointing = false; // whoever came with Tab keeps the player's keys
  const giveBack = ({ type, target }) => {
    const inUse = type !== "change" && target.closest("select, input[type=number]");
    if (pointing && !inUse && !document.querySelector("dialog[open]")) parent.focus();
  };
  addEventListener("pointerdown", () => (pointing = true), true);
  for (const name of ["pointerup", "click", "change"]) {
    addEventListener(name, (event) => setTimeout(giveBack, 0, event), true);
  }
  const turn = (event) => {
    if (event.key === "Tab") pointing = false;
    if (event.key !== "PageDown" && event.key !== "PageUp") return;
    event.preventDefault();
    parent.focus();
    // This press is already ours. Reveal.js, which Quarto uses too, takes it as a message.
    parent.postMessage(JSON.stringify({ method: event.key === "PageDown" ? "next" : "prev" }), "*");
  };
  addEventListener("keydown", turn, true);
}
