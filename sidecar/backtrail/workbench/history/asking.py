"""`ask`: a question in plain English, answered from the history. Nothing of it is stored."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import closing
from datetime import date
from functools import partial
from pathlib import Path

from backtrail.asking import citations, records
from backtrail.asking.chat import Chat, ModelError, Turn
from backtrail.asking.providers import open_chat
from backtrail.model.ask_settings import Ask
from backtrail.model.deadlines import within
from backtrail.model.errors import UsageError
from backtrail.model.settings import FILE_NAME, load_settings
from backtrail.model.v1 import ask_pb2 as contract
from backtrail.model.v1.ask_pb2 import AskRequest, AskResponse
from backtrail.store import Store
from backtrail.workbench.history.look_ups import TOOLS, LookUps
from backtrail.workbench.kept.recovering import open_store
from backtrail.workbench.paths import StrPath, storable, workspace_folder

MAX_QUESTION, MAX_ANSWER = 2000, 8000
MAX_TURNS, MAX_CALLS_A_TURN = 8, 6
# To stay under the 4 MiB that gRPC clients take by default.
_MAX_BYTES = 3 << 20


def ask(question: str, *, workspace: StrPath | None = None, no_model: bool = False) -> AskResponse:
    """Answers with the model of backtrail.toml. With none, or with `no_model`, it only finds the best matches."""
    folder = workspace_folder(workspace)
    with open_store(folder) as store:
        return answer(store, folder, AskRequest(question=storable(question), no_model=no_model))


def answer(store: Store, workspace: Path, request: AskRequest, go_on: Callable[[], None] = lambda: None) -> AskResponse:
    if not (question := " ".join(request.question.split())):
        raise UsageError("The question is empty. Ask one such as: why does amr-07 keep stalling?")
    if len(question) > MAX_QUESTION:
        raise UsageError(
            f"The question has {len(question):,} characters, over the limit of {MAX_QUESTION:,}. Shorten it."
        )
    settings = None if request.no_model else load_settings(workspace).ask
    look_ups, response = LookUps(store), AskResponse(grounding=contract.GROUNDING_NO_MODEL)
    matches = look_ups.best_matches(question)
    if settings:
        response.model = settings.model
        opening = records.opening(question, look_ups.at_first(question, matches), date.today().isoformat())
        try:
            _converse(settings, opening, look_ups, response, go_on)
        except (ModelError, TimeoutError) as error:
            slow = f"It took over {settings.timeout / 1e9:g} s. Raise `timeout` under [ask], or use a smaller model."
            response.grounding = contract.GROUNDING_MODEL_FAILED
            response.notes.append(storable(f"{settings.model} gave no answer. {str(error) or slow}"))
    elif not request.no_model:
        response.notes.append(f"No language model is set, so nothing was sent anywhere. See [ask] in {FILE_NAME}.")
    response.look_ups.extend(look_ups.done)
    others = (match for match in matches if match.incident.id not in response.cited)
    for match in (*(look_ups.retrieved[each] for each in response.cited), *others):
        if response.ByteSize() + match.ByteSize() < _MAX_BYTES:
            response.matches.append(match)
    return response


def _converse(settings: Ask, opening: str, look_ups: LookUps, response: AskResponse, go_on: Callable[[], None]) -> None:
    has_tools = settings.provider != "local" if settings.tools is None else settings.tools
    with closing(open_chat(settings, records.INSTRUCTIONS, TOOLS if has_tools else ())) as chat:
        chat.say(opening)
        deadline = time.monotonic() + settings.timeout / 1e9
        unlabelled = ""
        for turns_left in reversed(range(MAX_TURNS)):
            take_turn = partial(chat.turn, may_look_up=turns_left > 1)
            turn = within(deadline - time.monotonic(), take_turn, go_on)
            if turn.calls:
                _look_up(chat, turn, look_ups)
                continue
            if not (text := storable(turn.text).strip()[:MAX_ANSWER]):
                raise ModelError("It wrote nothing.")
            if unlabelled:
                text = " ".join([unlabelled, *citations.labels(text)])
            checked = look_ups.check(text)
            if not checked.faults:
                response.answer, response.grounding, response.rejected_answer = text, contract.GROUNDING_CITED, ""
                response.cited.extend(checked.cited)
                is_cut = turn.is_cut_short or len(text) == MAX_ANSWER
                response.notes.extend([*checked.doubts, *["The answer was cut short at its limit."] * is_cut])
                return
            # It has one chance to mend it.
            is_final = bool(response.rejected_answer) or not turns_left
            response.rejected_answer = text
            if is_final:
                response.grounding = contract.GROUNDING_REJECTED
                response.notes.append(f"The answer of {settings.model} is withheld. {' '.join(checked.faults)}")
                return
            # A small model repeats itself when told to add labels, but it can name one.
            unlabelled = text if checked.faults == [citations.UNCITED] and not has_tools else ""
            chat.say(records.WHICH_RECORD if unlabelled else records.correction(checked.faults))
    raise ModelError(f"It was still looking things up after {MAX_TURNS} turns. Ask something narrower.")


def _look_up(chat: Chat, turn: Turn, look_ups: LookUps) -> None:
    too_many = f"Ask for at most {MAX_CALLS_A_TURN} look-ups at a time."
    chat.give(
        [(call, look_ups.answer(call) if n < MAX_CALLS_A_TURN else too_many) for n, call in enumerate(turn.calls)]
    )
