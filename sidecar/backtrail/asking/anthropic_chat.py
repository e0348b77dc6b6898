"""Anthropic's Messages API, by the official client."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import anthropic

from backtrail.asking.chat import FOREIGN, UNREACHABLE, Call, ModelError, Tool, Turn, refusal
from backtrail.model.ask_settings import Ask
from backtrail.model.urls import is_loopback

_MAX_TOKENS = 4096


class AnthropicChat:
    def __init__(self, settings: Ask, instructions: str, tools: Sequence[Tool]) -> None:
        # Both are always given, so that the client looks for neither in the environment.
        self._key, url = settings.key.reveal() if settings.key else "", settings.url or "https://api.anthropic.com"
        http = anthropic.DefaultHttpxClient(follow_redirects=False, trust_env=not is_loopback(url))
        self._client = anthropic.Anthropic(
            api_key=self._key,
            base_url=url.rstrip("/").removesuffix("/v1"),
            timeout=settings.timeout / 1e9,
            http_client=http,
        )
        self._messages: list[Any] = []
        self._request: dict[str, Any] = {"model": settings.model, "max_tokens": _MAX_TOKENS, "system": instructions}
        if tools:
            self._request["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema()} for tool in tools
            ]

    def say(self, text: str) -> None:
        self._messages.append({"role": "user", "content": text})

    def give(self, results: Sequence[tuple[Call, str]]) -> None:
        blocks = [{"type": "tool_result", "tool_use_id": call.id, "content": text} for call, text in results]
        self._messages.append({"role": "user", "content": blocks})

    def turn(self, *, may_look_up: bool) -> Turn:
        last: dict[str, Any] = {"tool_choice": {"type": "none"}} if "tools" in self._request and not may_look_up else {}
        try:
            message = self._client.messages.create(messages=self._messages, **self._request | last)
            text = "".join(block.text for block in message.content if block.type == "text")
            calls = [Call(block.id, block.name, block.input) for block in message.content if block.type == "tool_use"]
        except anthropic.APIStatusError as error:
            raise refusal(error.status_code, error.body, self._key) from None
        except anthropic.APIConnectionError:
            raise ModelError(UNREACHABLE) from None
        except (anthropic.AnthropicError, AttributeError, TypeError, ValueError):
            raise ModelError(FOREIGN) from None
        # Whole, since the API wants a model's thinking back unchanged.
        self._messages.append({"role": "assistant", "content": message.content})
        return Turn(text, calls, message.stop_reason == "max_tokens")

    def close(self) -> None:
        self._client.close()
