"""OpenAI's Chat Completions, which local servers speak too, by the official client."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

import openai

from backtrail.asking import records
from backtrail.asking.chat import FOREIGN, UNREACHABLE, Call, ModelError, Tool, Turn, refusal
from backtrail.model.ask_settings import Ask
from backtrail.model.urls import is_loopback

# A hosted model's reasoning counts towards its limit. A local one is slow, and is asked to be repeatable.
_LIMITS: dict[str, dict[str, Any]] = {
    "openai": {"max_completion_tokens": 8192},
    "local": {"max_tokens": 1024, "temperature": 0},
}
_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)


class OpenAiChat:
    def __init__(self, settings: Ask, instructions: str, tools: Sequence[Tool]) -> None:
        # Both are always given, so that OPENAI_API_KEY never goes to a local server.
        self._key, url = (
            settings.key.reveal() if settings.key else "no-key",
            settings.url or "https://api.openai.com/v1",
        )
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_loopback(url))
        self._client = openai.OpenAI(api_key=self._key, base_url=url, timeout=settings.timeout / 1e9, http_client=http)
        self._messages: list[Any] = [{"role": "system", "content": instructions}]
        if settings.provider == "local" and not tools:
            question, answer = records.example()
            self._messages += ({"role": "user", "content": question}, {"role": "assistant", "content": answer})
        self._request: dict[str, Any] = {"model": settings.model, **_LIMITS[settings.provider]}
        if tools:
            functions = [{"name": t.name, "description": t.description, "parameters": t.schema()} for t in tools]
            self._request["tools"] = [{"type": "function", "function": function} for function in functions]

    def say(self, text: str) -> None:
        self._messages.append({"role": "user", "content": text})

    def give(self, results: Sequence[tuple[Call, str]]) -> None:
        self._messages += ({"role": "tool", "tool_call_id": call.id, "content": text} for call, text in results)

    def turn(self, *, may_look_up: bool) -> Turn:
        last: dict[str, Any] = {"tool_choice": "none"} if "tools" in self._request and not may_look_up else {}
        try:
            choice = self._client.chat.completions.create(messages=self._messages, **self._request | last).choices[0]
            text, asked = _THINKING.sub("", choice.message.content or ""), choice.message.tool_calls or []
            calls = [Call(call.id, call.function.name, _parsed(call.function.arguments)) for call in asked]
        except openai.APIStatusError as error:
            raise refusal(error.status_code, error.body, self._key) from None
        except openai.APIConnectionError:
            raise ModelError(UNREACHABLE) from None
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
            raise ModelError(FOREIGN) from None
        said = {"role": "assistant", "content": text}
        self._messages.append(said | {"tool_calls": [call.to_dict() for call in asked]} if asked else said)
        return Turn(text, calls, choice.finish_reason == "length")

    def close(self) -> None:
        self._client.close()


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments or "{}")
    except (ValueError, RecursionError):
        return None
