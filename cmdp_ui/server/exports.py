"""An offline file that is being made in the background."""

import threading
from collections.abc import Sequence

from cmdp_core.common.errors import InputError, describe
from cmdp_core.export.offline import MOST_BYTES, run_html
from cmdp_core.runs.specs import RunSpec


class Export:
    """`share` grows until there is `html` or an `error`."""

    bytes = MOST_BYTES

    def __init__(self, runs: Sequence[RunSpec], context: int, hide_truth: bool, look: str) -> None:
        self.share = 0.0
        self.html: str | None = None
        self.error: str | None = None
        self._once = threading.Lock()
        self._thread = threading.Thread(
            target=self._make,
            args=(runs, context, hide_truth, look),
            name="cmdp-export",
            daemon=True,
        )

    def start(self) -> None:
        """Begin, unless it has."""
        if self._once.acquire(blocking=False):
            self._thread.start()

    def _make(self, runs: Sequence[RunSpec], context: int, hide_truth: bool, look: str) -> None:
        try:
            self.html = run_html(
                runs, context, hide_truth, look, lambda share: setattr(self, "share", share)
            )
        except Exception as error:
            self.error = (
                str(error) if isinstance(error, InputError) else f"The run's {describe(error)}"
            )
