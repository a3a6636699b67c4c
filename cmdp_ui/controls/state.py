"""A page's settings live in its link. Widgets propose changes; the core's reader judges them."""

import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from cmdp_core.common.params import Spec
from cmdp_core.envs.importers.table import Table
from cmdp_core.links.queries import Query
from cmdp_core.links.queries import text as as_text
from cmdp_core.links.reader import Reader
from cmdp_ui import text

Value = TypeVar("Value")
Changed = Callable[[Any], None]

_ECHO_SECONDS = 3
_CHANGED = "link-changed"


@dataclass(frozen=True)
class Upload:
    """A visitor's table. It stays in their session."""

    name: str
    table: Table


def upload() -> Upload | None:
    """Return this visitor's table, if they have uploaded one."""
    found: Upload | None = st.session_state.get("upload")
    return found


@dataclass
class _Memory:
    """What a page remembers between runs, and across visits to other pages."""

    query: Query = field(default_factory=dict)
    value: Any = None  # what was last read from `query`
    proposal: Query | None = None
    objections: list[str] = field(default_factory=list)  # to a change that was never proposed
    remarks: list[str] = field(default_factory=list)  # on a change that was made
    token: str = ""  # changes whenever a link is opened
    editions: Counter[str] = field(default_factory=Counter)  # of each widget
    shown: dict[str, Any] = field(default_factory=dict)  # by each edition, when last heard of
    replaced: deque[tuple[float, Query]] = field(default_factory=lambda: deque(maxlen=20))

    def write(self, query: Query) -> None:
        """Make `query` the page's link."""
        shown = st.query_params.to_dict()
        if query != self.query:
            self.replaced.append((time.monotonic(), self.query))
            self.query = query
        if shown != query:
            st.query_params.from_dict(query)

    def is_news(self, url: Query) -> bool:
        """Say whether the visitor has opened another link.

        A request that the browser sent just before it learned of our last change still carries
        the link before it, and must not undo that change. The Back button must.
        """
        if getattr(get_script_run_ctx(), "is_history_navigation", False):
            self.replaced.clear()
        recent = [old for at, old in self.replaced if time.monotonic() - at < _ECHO_SECONDS]
        return not self.token or (bool(url) and url != self.query and url not in recent)


class Link(Generic[Value]):
    """`value` is what `read` makes of the page's link; `options` are the page's own switches.

    An option stays out of the link while it has its default. `start` stands in for an empty link.
    """

    def __init__(
        self,
        page: str,
        read: Callable[[Reader], Value],
        write: Callable[[Value], Query],
        options: tuple[Spec, ...] = (),
        start: Query | None = None,
    ) -> None:
        self.page, self._read, self._specs = page, read, options
        self._memory = memory = st.session_state.setdefault(f"link:{page}", _Memory())
        st.session_state[_CHANGED] = False
        url, proposal, memory.proposal = st.query_params.to_dict(), memory.proposal, None
        if proposal is None and memory.is_news(url):
            memory.query, memory.token = url or start or {}, uuid.uuid4().hex
        refused = [] if proposal is None else self._parse(proposal)
        faults = self._parse(memory.query) if proposal is None or refused else []
        chosen = {
            s.name: self.options[s.name] for s in options if self.options[s.name] != s.default
        }
        memory.value = self.value
        memory.write(write(self.value) | {name: as_text(v) for name, v in chosen.items()})
        with st.container(key="problems"):
            text.problems([*memory.objections, *refused], "The previous settings stay.")
            memory.objections.clear()
            text.problems(faults, "The default is used instead.")
            for notice in dict.fromkeys([*memory.remarks, *self._notices]):
                st.info(text.markdown(notice))
            memory.remarks.clear()

    def _parse(self, query: Query) -> list[str]:
        table = upload()
        reader = Reader(query, table.table if table else None)
        self.value: Value = self._read(reader)
        self.options: dict[str, Any] = {spec.name: reader.value(spec) for spec in self._specs}
        self._notices = reader.notices
        return reader.finish()

    @property
    def query(self) -> Query:
        """The link as it stands."""
        return dict(self._memory.query)

    @property
    def latest(self) -> Value:
        """The page's value as it stands. A callback may be of an earlier run than that."""
        value: Value = self._memory.value
        return value

    @property
    def token(self) -> str:
        """Tells one opened link from the next."""
        return str(self._memory.token)

    def change(self, changes: Mapping[str, Any], keep: Callable[[str], bool] | None = None) -> None:
        """Propose new values from a widget's callback. Keys that `keep` rejects are dropped."""
        memory = self._memory
        current = memory.proposal
        if current is None:
            current = {key: value for key, value in memory.query.items() if key != "episode"}
        kept = {key: value for key, value in current.items() if key == "v" or not keep or keep(key)}
        st.session_state[_CHANGED] = True
        memory.proposal = kept | {key: as_text(value) for key, value in changes.items()}

    def refuse(self, reason: str) -> None:
        """Turn a change down from a widget's callback."""
        st.session_state[_CHANGED] = True
        self._memory.objections.append(reason)

    def hand_back(self, keys: Collection[str]) -> None:
        """Let settings follow the world again, from a widget's callback."""
        self.change({}, lambda key: key not in keys)

    def remark(self, words: str) -> None:
        """Say what else a change has done, from a widget's callback."""
        self._memory.remarks.append(words)

    def current(self, key: str) -> str:
        """Return an option's text, with any change that `note` has recorded since."""
        return str(self._memory.query.get(key, as_text(self.options[key])))

    def note(self, key: str, value: Any) -> None:
        """Record an option that changed in the browser, without a rerun."""
        if self.current(key) != as_text(value):
            self.options[key] = value
            others = {name: given for name, given in self._memory.query.items() if name != key}
            usual = next(spec.default for spec in self._specs if spec.name == key)
            self._memory.write(others | ({} if value == usual else {key: as_text(value)}))

    def bind(self, key: str, value: Any, changed: Changed | None = None) -> dict[str, Any]:
        """Return the keywords that make a widget show `value`. Changes go to `changed` or `key`.

        Every request of the player carries all widgets' values as the browser last knew them, and
        Streamlit takes an old one for a change. So a widget that shows something else is replaced,
        not set, and a value counts only if that edition did not show it already.
        """
        editions, shown = self._memory.editions, self._memory.shown
        if st.session_state.get(f"{self.page}:{key}:{editions[key]}", value) != value:
            editions[key] += 1
        name = f"{self.page}:{key}:{editions[key]}"
        shown[name] = value

        def report() -> None:
            new = st.session_state.get(name, shown[name])
            if new != shown[name]:
                shown[name] = new
                (changed or self.setter(key))(new)

        return {"key": name, "value": value, "on_change": report}

    def choice(
        self,
        key: str,
        value: Any,
        options: Mapping[Any, str] | Sequence[Any],
        changed: Changed | None = None,
        keyword: Literal["index", "default", "value"] = "index",
    ) -> dict[str, Any]:
        """Do `bind` for a widget with options, which takes its value by `keyword`."""
        labels = options if isinstance(options, Mapping) else {one: str(one) for one in options}
        # The browser remembers a choice by its label, so other labels need another widget.
        bound = self.bind(
            f"{key}:{hash(tuple(labels.values()))}", value, changed or self.setter(key)
        )
        del bound["value"]
        start = list(labels).index(value) if keyword == "index" and value is not None else value
        return bound | {"options": list(labels), "format_func": labels.__getitem__, keyword: start}

    def setter(self, key: str) -> Changed:
        """Return a callback that sets one key of the link."""
        return lambda value: self.change({key: value})


def forget_table(name: str) -> None:
    """Another table has come. No page may keep what it took from the last, or its horizon."""
    for memory in st.session_state.values():
        if isinstance(memory, _Memory) and name in memory.query.values():
            memory.query = {k: v for k, v in memory.query.items() if k != "horizon"}


def rerun_page() -> None:
    """Have the whole page run again. As a widget's callback, it works from a fragment's request."""
    st.session_state[_CHANGED] = True


def rerun_if_changed() -> None:
    """Call first in a fragment, whose request may have brought a widget's change along."""
    if st.session_state.get(_CHANGED):
        st.rerun()


def option(name: str, default: Any, annotation: Any = None, **more: Any) -> Spec:
    """Declare one of a page's own switches."""
    return Spec(name=name, default=default, annotation=annotation or type(default), **more)
