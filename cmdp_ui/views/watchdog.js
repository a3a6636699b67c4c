// Runs the whole page again when the server has stopped answering its fragments.
//
// After a restart, or a long break in the connection, the page has a new session. That knows none
// of its fragments and ignores their requests, and Streamlit does not always run the page anew.

const SILENCE = 6000; // milliseconds

/** Wraps a function that sends a request, so that `answered` must follow it. */
export function watched(send) {
  return (name, value) => {
    window.cmdpWatchdog ??= setTimeout(() => {
      answered();
      if (!window.cmdpHistory.leaving()) window.cmdpRerun();
    }, SILENCE);
    send(name, value);
  };
}

/** Notes that the server has sent something. */
export function answered() {
  clearTimeout(window.cmdpWatchdog);
  delete window.cmdpWatchdog;
}
