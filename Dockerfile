FROM python:3.11-slim AS build
RUN python -m venv /opt/inkdigit
COPY . /source
RUN /opt/inkdigit/bin/pip install --no-cache-dir /source \
    && /opt/inkdigit/bin/pip uninstall --yes pip setuptools

FROM python:3.11-slim
COPY --from=build /opt/inkdigit /opt/inkdigit
ENV PATH=/opt/inkdigit/bin:$PATH
RUN useradd --uid 10001 inkdigit && install --directory --owner inkdigit /models
USER 10001
EXPOSE 50051
# The proxy is off because Docker passes the host's proxy settings on to containers.
HEALTHCHECK --interval=30s --timeout=10s --start-period=15s CMD ["python", "-c", "\
import grpc; from grpc_health.v1 import health_pb2 as pb, health_pb2_grpc as rpc; \
channel = grpc.insecure_channel('127.0.0.1:50051', [('grpc.enable_http_proxy', 0)]); \
reply = rpc.HealthStub(channel).Check(pb.HealthCheckRequest(), timeout=5); \
raise SystemExit(reply.status != reply.SERVING)"]
ENTRYPOINT ["inkdigit"]
# Docker forwards published ports to the container's own address, never to its loopback.
CMD ["serve", "--host", "0.0.0.0", "--models", "/models"]
