"""OpenTelemetry traces, from the libraries' own instrumentation. Needs the `traces` extra."""

import os
from typing import Any

from inkdigit_server.errors import SettingsError

try:
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.instrumentation.asgi import OpenTelemetryMiddleware
    from opentelemetry.instrumentation.grpc import filters, server_interceptor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
except ImportError:
    raise SettingsError("--traces needs more packages: pip install 'inkdigit[traces]'") from None


def start() -> None:
    """The provider reads the OTEL_* variables, and sends its last spans at exit."""
    os.environ.setdefault("OTEL_SERVICE_NAME", "inkdigit")
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)


def grpc_interceptor() -> Any:
    return server_interceptor(filter_=filters.negate(filters.health_check()))  # type: ignore[no-untyped-call]


def traced_app(app: Any) -> Any:
    return OpenTelemetryMiddleware(
        app, excluded_urls="/v2/health/,/metrics", exclude_spans=["receive", "send"]
    )
