// Runs the whole page again when its connection has come back.
//
// After a restart, or a long break, the page has a new session. That knows none of its fragments
// and ignores their requests, and Streamlit does not always run the page anew.

const CONNECTION = "data-test-connection-state";

/** From now on, `rerun` is called after each reconnection. */
export function afterReconnecting(rerun) {
  const app = document.querySelector(`[${CONNECTION}]`);
  window.cmdpConnection?.disconnect();
  window.cmdpConnection = new MutationObserver(() => {
    if (app.getAttribute(CONNECTION) === "CONNECTED") rerun();
  });
  if (app) window.cmdpConnection.observe(app, { attributeFilter: [CONNECTION] });
}
