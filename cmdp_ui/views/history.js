// One entry in the browser's history for each thing that the visitor does.
//
// Streamlit pushes a page's path and its query separately, and in either order. Left alone, Back
// would land on the previous page's path with this page's settings.

if (!window.cmdpHistory) {
  const mark = (window.cmdpHistory = { acted: false });
  for (const name of ["pointerdown", "click", "keydown", "change", "drop"]) {
    window.addEventListener(name, () => (mark.acted = true), true);
  }
  const push = history.pushState.bind(history);
  history.pushState = (...entry) => {
    if (mark.acted) push(...entry);
    else history.replaceState(...entry);
    mark.acted = false;
  };
}
