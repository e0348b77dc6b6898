"""Other services on loopback, each written from its documentation: the requests that it takes, and its refusals."""

import json
import re
import threading
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError


class StandIn:
    """`script` holds answers that come before its own. While `hangs`, it answers nothing."""

    path = "/"

    def __init__(self, clock=time.time_ns):
        self.clock, self.script, self.requests, self.taken, self.hangs = clock, [], [], [], False
        self._closed = threading.Event()
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                headers = {name.lower(): value for name, value in self.headers.items()}
                service.requests.append((self.path, headers, body))
                if service.hangs:
                    service._closed.wait()
                    return
                answer = service.script.pop(0) if service.script else service.answer(self.path, headers, body)
                status, said, *more = answer
                is_json = not isinstance(said, str)
                data = (json.dumps(said) if is_json else said).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json" if is_json else "text/plain")
                for name, value in {"Content-Length": len(data), **(more[0] if more else {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.path}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()


class Slack(StandIn):
    path = "/services/T000/B000/s3cretXXXXXXXXXXXXXXXXXX"
    last_ns = 0

    def answer(self, path, headers, body):
        if path != self.path:
            return 404, "no_service"
        if self.clock() - self.last_ns < 10**9:
            return 429, "rate_limited", {"Retry-After": 1}
        message = json.loads(body)
        if not message.get("text"):
            return 400, "no_text"
        blocks = message.get("blocks", [])
        texts = [text for block in blocks for text in block.get("elements") or [block["text"]]]
        if len(blocks) > 50 or not all(1 <= len(text["text"]) <= 3000 for text in texts):
            return 400, "invalid_blocks"
        self.last_ns = self.clock()
        self.taken.append(message)
        return 200, "ok"


class PagerDuty(StandIn):
    path = "/v2/enqueue"
    key = "R0123456789abcdef0123456789abcde"

    def __init__(self, clock=time.time_ns):
        self.open, self.pages, self._times = {}, 0, []
        super().__init__(clock)

    def answer(self, path, headers, body):
        if sum(self.clock() - at < 60 * 10**9 for at in self._times) >= 120:
            return 429, "Request Limit Exceeded"
        self._times.append(self.clock())
        event = json.loads(body)
        key, payload = event["dedup_key"], event.get("payload", {})
        errors = ["Length of 'routing_key' is incorrect (should be 32 characters)"] * (len(event["routing_key"]) != 32)
        errors += ["too long"] * (len(key) > 255 or len(body) > 512_000)
        if event["event_action"] == "trigger":
            errors += ["'payload.summary' is invalid"] * (not 0 < len(payload.get("summary", "")) <= 1024)
            errors += ["'payload.source' is missing or blank"] * (not payload.get("source"))
            errors += ["bad severity"] * (payload.get("severity") not in ("critical", "error", "warning", "info"))
            datetime.fromisoformat(payload.get("timestamp", "2000-01-01"))
        if errors:
            return 400, {"status": "invalid event", "message": "Event object is invalid", "errors": errors}
        if event["event_action"] == "trigger":
            self.pages += key not in self.open
            self.open.setdefault(key, payload)
        else:
            assert event["event_action"] == "resolve"
            self.open.pop(key, None)
        self.taken.append(event)
        return 202, {"status": "success", "message": "Event processed", "dedup_key": key}


class Webhook(StandIn):
    """With `verifies`, the specification's own library checks the signature."""

    path = "/hook"
    key = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
    verifies = False

    def answer(self, path, headers, body):
        try:
            self.taken.append(Verifier(self.key).verify(body, headers) if self.verifies else json.loads(body))
        except WebhookVerificationError:
            return 401, "bad signature"
        return 200, ""

    def ids(self):
        alerts = [alert for alert in self.taken if alert["type"] == "ALERT_TYPE_INCIDENT"]
        return [int(incident["id"], 16) for alert in alerts for incident in alert["incidents"]]


class Otlp(StandIn):
    path = ""

    def answer(self, path, headers, body):
        from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
        from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

        if not re.fullmatch("/v1/(logs|metrics)", path) or headers["content-type"] != "application/x-protobuf":
            return 404, "404 page not found"
        self.taken.append(
            (ExportLogsServiceRequest if "logs" in path else ExportMetricsServiceRequest).FromString(body)
        )
        return 200, ""
