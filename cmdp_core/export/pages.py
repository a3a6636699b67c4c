"""Self-contained HTML pages."""

import base64
import gzip
import html
import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from cmdp_core.player.assets import WEB, plotly_folder, script, stylesheet


def _packed(data: bytes) -> str:
    return base64.b64encode(gzip.compress(data, 6, mtime=0)).decode()


@cache
def _plotly() -> str:
    return _packed((plotly_folder() / "plotly.min.js").read_bytes())


def table(rows: Sequence[dict[str, Any]]) -> str:
    """An HTML table of text."""

    def cells(tag: str, values: Any) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(v))}</{tag}>" for v in values) + "</tr>"

    body = "".join(cells("td", row.values()) for row in rows)
    return f'<table class="cl-table">{cells("th", rows[0])}{body}</table>' if rows else ""


def page(title: str, body: str, data: Any = None) -> str:
    """One file that needs no network. `body` is HTML; `offline.js` says what `data` holds."""
    scripts = ""
    if data:
        payload = _packed(json.dumps(data, allow_nan=False).encode())
        scripts = f"""<script type="text/plain" id="plotly">{_plotly()}</script>
<script type="text/plain" id="data">{payload}</script>
<script type="module">{script(WEB / "offline.js")}</script>"""
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>{html.escape(title)}</title>
<style>{stylesheet()}{(WEB / "offline.css").read_text("utf-8")}</style></head>
<body><h1>{html.escape(title)}</h1>{body}
{scripts}
</body></html>
"""
