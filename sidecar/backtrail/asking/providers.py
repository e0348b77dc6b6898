"""Opens a conversation. A provider's client is loaded only here, and only when it is used."""

from __future__ import annotations

from collections.abc import Sequence

from backtrail.asking.chat import Chat, Tool
from backtrail.model import extras
from backtrail.model.ask_settings import Ask


def open_chat(settings: Ask, instructions: str, tools: Sequence[Tool]) -> Chat:
    if settings.provider == "anthropic":
        extras.require("Anthropic's client", "ask", {"anthropic": "anthropic>=2"})
        from backtrail.asking.anthropic_chat import AnthropicChat

        return AnthropicChat(settings, instructions, tools)
    extras.require("OpenAI's client", "ask", {"openai": "openai>=3"})
    from backtrail.asking.openai_chat import OpenAiChat

    return OpenAiChat(settings, instructions, tools)
