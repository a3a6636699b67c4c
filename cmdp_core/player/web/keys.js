// The player's keys.

const TYPED_INTO = "textarea, [role=dialog], [role=combobox], input:not([type=range], [type=radio], [type=checkbox])";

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
    if (!actions[key] || !active() || event.ctrlKey || event.metaKey || event.altKey || target.closest(TYPED_INTO)) return;
    const ours = target.closest(".cl-transport :is(button, input)");
    if (key.startsWith("Arrow") && !ours && target.closest("[role=slider], [type=range]")) return;
    if (!clicked && !ours && target.closest("button, summary, a, select, input, [role=tab], [role=radio]")) return;
    if (!clicked && key === " " && target.closest("button")) return;
    take(event);
    taken = key;
    actions[key]();
  };
  addEventListener("keydown", onKey, true);
  // Some controls act when a key comes up.
  addEventListener("keyup", (event) => event.key === taken && (take(event), (taken = null)), true);
}
