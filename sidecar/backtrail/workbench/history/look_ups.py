"""All that a model can do: read the history. What it is shown is remembered, to check its answer by."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from backtrail.asking import citations, records
from backtrail.asking.chat import Call, Tool
from backtrail.memory import figures
from backtrail.model.errors import InputError, NotFoundError, UsageError
from backtrail.model.kinds import normal_kind
from backtrail.model.v1.incident_pb2 import Incident
from backtrail.model.v1.memory_pb2 import FindSimilarRequest, GetStatsRequest, Match
from backtrail.model.v1.service_pb2 import ListIncidentsRequest
from backtrail.store import Store
from backtrail.workbench import indexing
from backtrail.workbench.history import counting, inquiries, matching, recurring

MAX_SHOWN = 60_000
"""Characters of records, for one question."""
_AT_FIRST, _AT_ONCE, _PATTERNS_AT_FIRST = 5, 10, 3
# Those that share only a word such as a robot's prefix mislead a small model.
_NEARLY_BEST = 0.6
_ID = {"id": "An incident's label, without the brackets"}
_SCOPE = {
    "robot": "Only this robot's id",
    "site": "Only this site",
    "kind": "Only this kind, such as collision or e_stop",
    "since": "A date such as 2026-03-02, or a time ago such as 7d",
    "until": "As since, and not included",
}
TOOLS = (
    Tool("search", "Finds the incidents that best match some words.", {"words": "What to look for", **_SCOPE}),
    Tool("list", "Lists the newest incidents.", {**_SCOPE, "resolution": "open, investigating, resolved or wont_fix"}),
    Tool("show", "Gives one incident in full, with its notes and how often it was seen before.", _ID),
    Tool("similar", "Finds the incidents most like one, with how they were resolved.", _ID),
    Tool("patterns", "Gives the recurring failures: where, what changed before them, and their fixes.", _SCOPE),
    Tool("stats", "Counts failures, in all and by kind, robot, site and policy version.", _SCOPE),
)

Arguments = Mapping[str, str]
# A record, with the incident that it is of.
_Found = tuple[str, Match | None]


class LookUps:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.retrieved: dict[str, Match] = {}
        self.shown = ""
        self.done: list[str] = []

    def best_matches(self, question: str) -> list[Match]:
        """The incidents that it names and their like, then those that have its words."""
        matches = []
        for name in list(dict.fromkeys(re.findall(r"\b(?=[a-f]*\d)[0-9a-f]{6,20}\b", question.lower())))[:3]:
            with suppress(NotFoundError, UsageError):
                incident = self._store.incident(name)
                matches.append(_match(incident, "named in the question"))
                self.done.append(f"similar {name}")
                matches += matching.find_similar(self._store, FindSimilarRequest(id=incident.id, limit=3)).matches
        self.done.append("search for the question's words")
        request = FindSimilarRequest(text=question[: matching.MAX_TEXT], limit=_AT_ONCE)
        found = matching.find_similar(self._store, request).matches
        matches += (match for match in found if match.similarity >= _NEARLY_BEST * found[0].similarity)
        first = {match.incident.id: match for match in reversed(matches)}
        return [first[each] for each in dict.fromkeys(match.incident.id for match in matches)][:_AT_ONCE]

    def at_first(self, question: str, matches: list[Match]) -> list[str]:
        """Enough for a model that cannot look anything up, and little enough for a context of 4,096 tokens."""
        stats = counting.get_stats(self._store, GetStatsRequest(top=_PATTERNS_AT_FIRST))
        words = set(re.findall(r"[\w.-]*\w", question.lower()))
        if len(robots := [each.name for each in stats.robots if each.name.lower() in words]) == 1:
            stats = counting.get_stats(self._store, GetStatsRequest(top=_PATTERNS_AT_FIRST, robot_id=robots[0]))
        self.done += ["stats", *([] if matches else ["list"])]
        lines = [*records.totals(stats, in_full=False), *(records.pattern(p, in_full=False) for p in stats.patterns)]
        found = [self._brief(match) for match in matches[:_AT_FIRST]] or self._list({})[:_AT_FIRST]
        # What fixed it is often on an older incident than those that match best.
        for match in matches[:1]:
            found += self._shown_by_id(recurring.recurrence(self._store, match.incident).fix.incident_id)
        return self._taken([*((line, None) for line in lines), *dict(found).items()])

    def answer(self, call: Call) -> str:
        """A wrong call gets words that the model can act on. They never repeat its arguments."""
        tool = next((tool for tool in TOOLS if tool.name == call.name), None)
        if tool is None:
            return f"There is no such look-up. There are: {', '.join(tool.name for tool in TOOLS)}."
        if not isinstance(call.arguments, dict) or not call.arguments.keys() <= tool.parameters.keys():
            return f"Give a JSON object with some of: {', '.join(tool.parameters)}."
        arguments = {name: records.data(str(value).strip("[]"), 200) for name, value in call.arguments.items() if value}
        self.done.append(" ".join([tool.name, *(f'{name}="{value}"' for name, value in arguments.items())]))
        try:
            found = getattr(self, f"_{tool.name}")(arguments)
        except NotFoundError:
            return "There is no such incident."
        except (UsageError, InputError):
            return f"An argument is missing or wrong. They are: {dict(tool.parameters)}"
        taken = self._taken(found)
        return records.enclosed(taken) if taken or not found else "You have read all that you may. Answer now."

    def check(self, answer: str) -> citations.Checked:
        done = {name: match.incident.resolution for name, match in self.retrieved.items()}
        written = {name: f"{each.cause} {each.fix}" for name, each in done.items()}
        return citations.check(answer, written, self.shown, self._exists)

    def _exists(self, id_or_prefix: str) -> bool:
        try:
            self._store.incident(id_or_prefix)
        except NotFoundError:
            return False
        except UsageError:
            pass  # several do
        return True

    def _taken(self, found: Iterable[_Found]) -> list[str]:
        lines = []
        for line, match in found:
            if len(self.shown) + len(line) > MAX_SHOWN:
                break
            self.shown += f"{line}\n"
            lines.append(line)
            if match:
                self.retrieved.setdefault(match.incident.id, match)
        return lines

    def _brief(self, match: Match, more: str = "") -> _Found:
        return records.brief(match.incident, more), match

    def _shown_by_id(self, incident_id: str) -> list[_Found]:
        """For an incident that another record refers to."""
        with suppress(NotFoundError, UsageError):
            return [self._brief(_match(self._store.incident(incident_id), "holds the fix or the original"))]
        return []

    def _search(self, arguments: Arguments) -> list[_Found]:
        request = FindSimilarRequest(text=arguments.get("words", ""), limit=_AT_ONCE, **_scope(arguments))
        return [self._brief(match) for match in matching.find_similar(self._store, request).matches]

    def _list(self, arguments: Arguments) -> list[_Found]:
        request = ListIncidentsRequest(page_size=_AT_ONCE, **_scope(arguments))
        if word := arguments.get("resolution"):
            request.resolution = inquiries.state_number(word)
        indexing.catch_up_for(self._store, request)
        return [self._brief(_match(incident, "among the newest")) for incident in self._store.page(request).incidents]

    def _show(self, arguments: Arguments) -> list[_Found]:
        incident = self._store.incident(arguments.get("id", ""))
        seen = recurring.recurrence(self._store, incident)
        others = {seen.fix.incident_id, incident.resolution.duplicate_of} - {"", incident.id}
        found: _Found = records.full(incident, figures.seen(seen)), _match(incident, "looked up")
        return [found, *(other for each in sorted(others) for other in self._shown_by_id(each))]

    def _similar(self, arguments: Arguments) -> list[_Found]:
        request = FindSimilarRequest(id=arguments.get("id", ""), limit=_AT_ONCE)
        matches = matching.find_similar(self._store, request).matches
        return [self._brief(match, f"Alike in: {'; '.join(match.reasons)}") for match in matches]

    def _patterns(self, arguments: Arguments) -> list[_Found]:
        found: list[_Found] = []
        for pattern in counting.get_stats(self._store, GetStatsRequest(top=_AT_FIRST, **_scope(arguments))).patterns:
            found.append((records.pattern(pattern, in_full=True), None))
            found += self._shown_by_id(pattern.fix.incident_id or pattern.last_id)
        return found

    def _stats(self, arguments: Arguments) -> list[_Found]:
        stats = counting.get_stats(self._store, GetStatsRequest(**_scope(arguments)))
        return [(line, None) for line in records.totals(stats, in_full=True)]


def _scope(arguments: Arguments) -> dict[str, Any]:
    since, until, robot, site = map(arguments.get, ("since", "until", "robot", "site"))
    return inquiries.scope(since, until, robot, site, normal_kind(arguments.get("kind", "")), "UTC")


def _match(incident: Incident, reason: str) -> Match:
    return Match(
        incident=incident, reasons=[reason], resolution=incident.resolution if incident.resolution.state else None
    )
