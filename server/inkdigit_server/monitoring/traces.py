"""OpenTelemetry traces. Needs the `traces` extra."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from grpc import StatusCode

from inkdigit_server.errors import SettingsError

try:
    from opentelemetry import propagate, trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.instrumentation.asgi import OpenTelemetryMiddleware
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
except ImportError:
    raise SettingsError("--traces needs more packages: pip install 'inkdigit[traces]'") from None

_OUR_FAULTS = (StatusCode.UNKNOWN, StatusCode.UNAVAILABLE)


def start() -> None:
    """The provider reads the OTEL_* variables, and sends its last spans at exit."""
    os.environ.setdefault("OTEL_SERVICE_NAME", "inkdigit")
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)


def grpc_span(path: str, headers: Mapping[str, str]) -> Callable[[StatusCode], None]:
    """Begin a call's span, and return what ends it."""
    span = trace.get_tracer(__name__).start_span(
        path[1:],
        propagate.extract(headers),
        trace.SpanKind.SERVER,
        {"rpc.system.name": "grpc", "rpc.method": path[1:]},
    )

    def end(code: StatusCode) -> None:
        span.set_attribute("rpc.response.status_code", code.name)
        if code in _OUR_FAULTS:
            span.set_status(trace.StatusCode.ERROR)
        span.end()

    return end


def traced_app(app: Any) -> Any:
    return OpenTelemetryMiddleware(
        app, excluded_urls="/v2/health/,/metrics", exclude_spans=["receive", "send"]
    )
