"""Whether this process is a server yet. A page that a test runs has none."""

import psutil


def is_open() -> bool:
    """Return whether this process has a port open for browsers."""
    sockets = psutil.Process().net_connections("tcp")
    return any(socket.status == psutil.CONN_LISTEN for socket in sockets)
