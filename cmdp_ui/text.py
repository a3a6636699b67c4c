"""Showing text that may be a user's, and errors, so that neither is taken for markup."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import streamlit as st

from cmdp_core.common.errors import InputError
from cmdp_core.export import pages

_MARKUP = re.compile(r"[\\`*{}\[\]<>#$&|~]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)]")
# Emoji codes, links and arrows survive escaping, so a word with one is shown as code.
_SHORTCUT = re.compile(r":\S|@|www\.|[<-]-|->|[<>~]=")


def markdown(text: str) -> str:
    """Return one line of Markdown that shows `text` as it is, with no hidden characters."""

    def word(given: str) -> str:
        if not _SHORTCUT.search(given):
            return _MARKUP.sub(r"\\\g<0>", given)
        fence = "`" * (1 + given.count("`"))
        return f"{fence} {given} {fence}"

    return " ".join(map(word, text.split()))


def with_symbols(text: str) -> str:
    """Return `markdown(text)`, in which a symbol such as β_P has its subscript."""
    return re.sub(r"([α-ω]|\bE)_(\w)\b", r"$\1_\2$", markdown(text))


def problems(messages: Sequence[str], ending: str) -> None:
    """Show what was wrong with a link or a change, and what the page did about it."""
    for message in messages[:5]:
        st.warning(markdown(f"{message} {ending}"))


def table(rows: Sequence[dict[str, Any]]) -> None:
    """Show a small table of text, whose headings are the keys of its rows."""
    if rows:
        st.html(pages.table(rows))


@contextmanager
def no_traceback() -> Iterator[None]:
    """Turn an error into a message. Streamlit's own rerun and stop are no `Exception`s."""
    try:
        yield
    except InputError as error:
        st.error(markdown(str(error)))
    except Exception as error:
        logging.getLogger("cmdp_lab").exception("A page failed")
        st.error(
            markdown(f"This failed with {type(error).__name__}: {error}. The log has details.")
        )
