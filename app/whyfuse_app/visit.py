"""One request from a page: its state, and the result that the state names."""

from collections.abc import Callable, Collection, Hashable
from functools import cached_property
from typing import Any, TypeVar, cast

from whyfuse import Result
from whyfuse.options import Options
from whyfuse_app import state
from whyfuse_app.store.library import Library, Optimized

T = TypeVar("T")


class Visit:
    def __init__(
        self, library: Library, params: state.Params, client: str = "", patient: bool = False
    ) -> None:
        self.library = library
        self.params = params
        self.client = client  # one browser tab, also after a reload
        self.patient = patient  # the user is not waiting for this answer
        self.is_first = False  # the URL named no model
        self.previous: Visit | None = None  # what the page shows of this model as it asks
        self.unfinished = False
        self._seen: dict[str, Any] = {}

    @property
    def result(self) -> Result:
        """Optimized when first asked for. Raises WhyfuseError for a bad model or option."""
        return self._optimized.result

    def changed(self, changes: state.Changes | None) -> "Visit":
        """This visit, with its URL changed."""
        params = {k: v for k, v in {**self.params, **(changes or {})}.items() if v is not None}
        if params == self.params:
            return self
        visit = Visit(self.library, params, self.client, self.patient)
        visit.is_first, visit.previous = self.is_first, self.previous
        return visit

    def choice(self, key: str, choices: Collection[str], default: str = "") -> str:
        """The value of a key if it is a choice; else the default, or else the first choice."""
        value = self.params.get(key, "")
        return value if value in choices else default or next(iter(choices))

    def is_open(self, disclosure: str) -> bool:
        return disclosure in state.listed(self.params, "open")

    def derived(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something worked out from the result, and cached with it."""
        return self._optimized.derived.get(key, compute)

    def later(self, key: Hashable, compute: Callable[[], T]) -> T | None:
        """Like `derived` for slow work: None at first, and done once the page has been drawn."""
        if self.patient or self._optimized.derived.has(key):
            return self.derived(key, compute)
        self.again()
        return None

    def once(self, name: str, look: Callable[[], T]) -> T:
        """Something that can change at any moment, as this visit first saw it."""
        if name not in self._seen:
            self._seen[name] = look()
        return cast(T, self._seen[name])

    def again(self) -> None:
        """Have the panel that is being rendered rendered again shortly."""
        self.unfinished = True

    def changes_to(self, options: Options) -> state.Changes:
        """What must change in the URL to get these options."""
        switches = state.backend_switches(self.params)
        refs = {self.library.backend(ref).name: ref for ref in switches}
        now, then = (state.params_of(each, refs) for each in (self.result.options, options))
        changes = {key: then.get(key) for key in now | then if now.get(key) != then.get(key)}
        if "backends" in changes:
            on = {refs.get(each.name, each.name): True for each in options.backends}
            off = {ref: False for ref in switches if ref not in on}
            changes["backends"] = state.spell_backends(off | on)
        return changes

    @cached_property
    def _optimized(self) -> Optimized:
        return self.library.optimized(self.params)
