// One entry in the browser's history for each thing that the visitor does.
//
// Streamlit pushes a page's path and its query separately, and in either order. Left alone, Back
// would land on the previous page's path with this page's settings.

if (!window.cmdpHistory) {
  const mark = (window.cmdpHistory = { acted: false });
  for (const name of ["pointerdown", "click", "keydown", "change", "drop"]) {
    window.addEventListener(name, () => (mark.acted = true), true);
  }
  // A fragment's request that crosses a change of page leaves the new page blank, so none is sent
  // from when the viewer leaves until the new page is here.
  let quietUntil = 0;
  mark.leave = () => (quietUntil = performance.now() + 5000);
  mark.arrive = () => (quietUntil = 0);
  mark.leaving = () => performance.now() < quietUntil;
  window.addEventListener("popstate", mark.leave);
  window.addEventListener(
    "click",
    ({ target }) => target.closest?.("nav a:not([aria-current])") && mark.leave(),
    true,
  );
  const push = history.pushState.bind(history);
  history.pushState = (...entry) => {
    if (mark.acted) push(...entry);
    else history.replaceState(...entry);
    mark.acted = false;
  };
}
