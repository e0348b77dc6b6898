"""OTLP over HTTP: incidents as log events, figures as gauges.

The SDK makes and encodes them. The outbox sends them, as the SDK's exporter keeps nothing across a restart.
"""

from __future__ import annotations

from socket import gethostname
from typing import TYPE_CHECKING

from backtrail._core import VERSION
from backtrail.alerting import wording
from backtrail.alerting.posting import Post
from backtrail.alerting.targets import Way, headers_of, url_of
from backtrail.memory.account import is_date, status_word
from backtrail.model import extras
from backtrail.model.alert_settings import Target
from backtrail.model.errors import ConfigError
from backtrail.model.v1.alert_pb2 import Alert, AlertIncident
from backtrail.model.v1.memory_pb2 import GetStatsResponse

if TYPE_CHECKING:
    from opentelemetry.sdk.resources import Resource

_PACKAGES = {
    "opentelemetry.sdk.logs": "opentelemetry-sdk>=1.46",
    "opentelemetry.exporter.otlp.proto.common.log_encoder": "opentelemetry-exporter-otlp-proto-common>=1.46",
}
_SEVERITIES = {"critical": "FATAL", "error": "ERROR", "warning": "WARN", "info": "INFO"}
_DISABLED = "OTEL_SDK_DISABLED is set, so nothing can be sent. Unset it, or remove the target."


def _logs(target: Target, alert: Alert, _now_ns: int) -> Post:
    resource = _resource()
    from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
    from opentelemetry.logs import SeverityNumber
    from opentelemetry.sdk.logs import LoggerProvider
    from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor

    provider, made = LoggerProvider(resource, shutdown_on_exit=False), InMemoryLogRecordExporter()
    provider.add_log_record_processor(SimpleLogRecordProcessor(made))
    logger, severity = provider.get_logger("backtrail"), _SEVERITIES[target.severity or "error"]
    for incident in alert.incidents:
        logger.emit(
            event_name="backtrail.incident",
            timestamp=incident.time_ns if is_date(incident.time_ns) else alert.time_ns,
            observed_timestamp=alert.time_ns,
            severity_number=SeverityNumber[severity],
            severity_text=severity,
            body=wording.in_one_line(incident),
            attributes={"log.record.uid": incident.id} | _attributes(incident),
        )
    if not alert.incidents:
        logger.emit(event_name="backtrail.test", severity_number=SeverityNumber.INFO, body=alert.title)
    if not (records := made.get_finished_logs()):
        raise ConfigError(_DISABLED)
    return _post(target, "logs", encode_logs(records).SerializeToString())


def _attributes(incident: AlertIncident) -> dict[str, str | int | bool]:
    known: dict[str, str | int | bool] = {field.name: value for field, value in incident.identity.ListFields()}
    known |= {"incident_id": incident.id, "kind": incident.kind, "link": incident.link}
    known["status"] = status_word(incident.status).replace(" ", "_")
    seen = incident.recurrence
    known |= {"pattern_id": seen.pattern_id, "earlier_occurrences": seen.earlier, "returned": seen.returned}
    return {f"backtrail.{name}": value for name, value in known.items() if value != ""}


def _figures(target: Target, stats: GetStatsResponse) -> Post:
    resource = _resource()
    from opentelemetry.exporter.otlp.proto.common.metrics_encoder import encode_metrics
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import InMemoryMetricReader

    reader = InMemoryMetricReader()
    provider = MeterProvider([reader], resource, shutdown_on_exit=False)
    meter = provider.get_meter("backtrail")

    def gauge(name: str, unit: str, value: float, **labels: str) -> None:
        attributes = {f"backtrail.{label}": wording.cut(text, 100) for label, text in labels.items()}
        meter.create_gauge(f"backtrail.{name}", unit).set(value, attributes)

    gauge("failures", "{failure}", stats.total.failures)
    gauge("running_time", "h", stats.total.hours)
    gauge("recurrences", "{failure}", stats.recurrences)
    gauge("patterns", "{pattern}", stats.pattern_count)
    gauge("returned_patterns", "{pattern}", stats.returned_patterns)
    if stats.total.per_hour.HasField("value"):
        gauge("failure_rate", "{failure}/h", stats.total.per_hour.value)
    if stats.hours_to_resolve.HasField("value"):
        gauge("time_to_resolve", "h", stats.hours_to_resolve.value)
    for state in stats.states:
        gauge("state.failures", "{failure}", state.incidents, state=state.name)
    for label, tallies in (("kind", stats.kinds), ("robot", stats.robots), ("policy_version", stats.policy_versions)):
        for tally in tallies:
            gauge(f"{label}.failures", "{failure}", tally.failures, **{label: tally.name})
            if tally.per_hour.HasField("value"):
                gauge(f"{label}.failure_rate", "{failure}/h", tally.per_hour.value, **{label: tally.name})
    data = reader.get_metrics_data()
    provider.shutdown()
    if data is None:
        raise ConfigError(_DISABLED)
    return _post(target, "metrics", encode_metrics(data).SerializeToString())


def _resource() -> Resource:
    extras.require("OpenTelemetry", "otel", _PACKAGES)
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource

    # Not Resource.create, whose random instance id would start new series with each process.
    ours = Resource({"service.name": "backtrail", "service.version": VERSION, "service.instance.id": gethostname()})
    return ours.merge(OTELResourceDetector().detect())


def _post(target: Target, signal: str, body: bytes) -> Post:
    base, mark, query = url_of(target).partition("?")
    base = base.rstrip("/").removesuffix("/v1/logs").removesuffix("/v1/metrics")
    headers = headers_of(target) | {"Content-Type": "application/x-protobuf"}
    return Post(f"{base}/v1/{signal}{mark}{query}", body, headers)


WAY = Way(_logs, batch=100, figures=_figures)
