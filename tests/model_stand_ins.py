"""Anthropic's and OpenAI's APIs on loopback. Each refuses what its documentation says that the real one does."""

import json

from stand_ins import StandIn

KEY = "sk-test-0123456789-s3cret"


class _Model(StandIn):
    """`turns` holds what the model will do: a text, or a list of (tool, arguments). The last is repeated."""

    turns = ("",)

    def answer(self, path, headers, body):
        request = json.loads(body)
        if refusal := self.refusal(path, headers, request):
            return refusal
        turn = self.turns[min(len(self.taken), len(self.turns) - 1)]
        self.taken.append(request)
        return 200, self.reply(turn, f"call_{len(self.taken)}_")


class Anthropic(_Model):
    path, provider = "", "anthropic"

    @staticmethod
    def error(status, message, kind="invalid_request_error"):
        return status, {"type": "error", "error": {"type": kind, "message": message}}, {"retry-after-ms": 1}

    def refusal(self, path, headers, request):
        if KEY not in (headers.get("x-api-key"), headers.get("authorization", "").removeprefix("Bearer ")):
            return self.error(401, "invalid x-api-key", "authentication_error")
        if path != "/v1/messages" or "anthropic-version" not in headers or "max_tokens" not in request:
            return self.error(400, "max_tokens: Field required")
        if any(tool["input_schema"]["type"] != "object" for tool in request.get("tools", [])):
            return self.error(400, "tools.0.input_schema: Field required")
        owed = []
        for number, message in enumerate(request["messages"]):
            blocks = [] if isinstance(message["content"], str) else message["content"]
            results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            if message["role"] != ("user", "assistant")[number % 2] or results != owed or not message["content"]:
                return self.error(400, "`tool_use` ids were found without `tool_result` blocks immediately after")
            owed = [block["id"] for block in blocks if block["type"] == "tool_use"]
        return None

    def reply(self, turn, prefix):
        content, stop = [{"type": "text", "text": turn}], "end_turn"
        if not isinstance(turn, str):
            calls = enumerate(turn)
            content = [{"type": "tool_use", "id": f"{prefix}{n}", "name": c[0], "input": c[1]} for n, c in calls]
            stop = "tool_use"
        fixed = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
        return fixed | {"content": content, "stop_reason": stop, "usage": {"input_tokens": 1, "output_tokens": 1}}


class OpenAi(_Model):
    path, provider = "/v1", "openai"

    @staticmethod
    def error(status, message, kind="invalid_request_error"):
        return status, {"error": {"message": message, "type": kind, "param": None, "code": None}}, {"retry-after-ms": 1}

    def refusal(self, path, headers, request):
        if self.provider == "openai" and headers["authorization"] != f"Bearer {KEY}":
            return self.error(401, f"Incorrect API key provided: {headers['authorization'][7:15]}***.")
        if path != "/v1/chat/completions" or (self.provider == "openai" and "max_tokens" in request):
            return self.error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "tool_choice" in request and "tools" not in request:
            return self.error(400, "'tool_choice' is only allowed when 'tools' are specified.")
        asked = [call["id"] for message in request["messages"] for call in message.get("tool_calls", [])]
        if asked != [message["tool_call_id"] for message in request["messages"] if message["role"] == "tool"]:
            return self.error(400, "An assistant message with 'tool_calls' must be followed by tool messages.")
        return None

    def reply(self, turn, prefix):
        message, stop = {"role": "assistant", "content": turn}, "stop"
        if not isinstance(turn, str):
            functions = ({"name": name, "arguments": json.dumps(arguments)} for name, arguments in turn)
            calls = [{"id": f"{prefix}{n}", "type": "function", "function": each} for n, each in enumerate(functions)]
            message, stop = {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls"
        choice = {"index": 0, "message": message, "finish_reason": stop}
        return {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


class Local(OpenAi):
    provider = "local"
