"""A page's connection to its server, which a test can slow down or cut."""

from contextlib import contextmanager


class Line:
    def __init__(self, page):
        self.page, self.connections, self._held = page, 0, None
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, browser):
        self.connections += 1
        self._browser, self._server = browser, browser.connect_to_server()
        self._server.on_message(self._reply)

    def _reply(self, message):
        if self._held is None:
            self._browser.send(message)
        else:
            self._held.append(message)

    @contextmanager
    def holding_replies(self):
        """What the server says inside this block reaches the browser at its end."""
        self._held = []
        yield
        held, self._held = self._held, None
        for message in held:
            self._browser.send(message)

    def await_reply(self, content):
        for _ in range(1200):
            if any(content in message for message in self._held):
                return
            self.page.wait_for_timeout(50)
        raise AssertionError(f"the server never said {content}")

    def drop(self):
        self._server.close()
        self._browser.close()
