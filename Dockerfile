FROM python:3.11-slim AS base
RUN useradd --uid 10001 --user-group inkdigit \
    && install --directory --owner inkdigit --group inkdigit /models /cache
# Docker forwards published ports to the container's own address, never to its loopback.
# The server then refuses to start until it is given a token, or told to allow anyone.
ENV PATH=/opt/inkdigit/bin:$PATH \
    INKDIGIT_HOST=0.0.0.0 \
    INKDIGIT_MODELS=/models \
    INKDIGIT_CACHE=/cache
ENTRYPOINT ["inkdigit"]

FROM base AS build-train
# PyPI's torch brings several gigabytes of CUDA libraries.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN python -m venv /opt/inkdigit \
    && /opt/inkdigit/bin/pip install --no-cache-dir --index-url "$TORCH_INDEX" "torch>=2.9,<3"
COPY . /source
RUN /opt/inkdigit/bin/pip install --no-cache-dir "/source[train]"

FROM base AS train
COPY --from=build-train /opt/inkdigit /opt/inkdigit
# matplotlib and torch keep their caches under the home folder.
ENV HOME=/cache
USER 10001:10001
CMD ["train", "--help"]

FROM base AS build-server
# Such as `traces`.
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/inkdigit \
    && /opt/inkdigit/bin/pip install --no-cache-dir "/source${EXTRAS:+[$EXTRAS]}" \
    && /opt/inkdigit/bin/pip uninstall --yes pip setuptools

FROM base AS server
COPY --from=build-server /opt/inkdigit /opt/inkdigit
USER 10001:10001
EXPOSE 50051 8000
# http.client, unlike urllib, ignores the proxy settings that Docker passes on from the host.
HEALTHCHECK --interval=10s --timeout=5s --start-period=15s CMD ["python", "-c", "\
import http.client, os; \
server = http.client.HTTPConnection('127.0.0.1', int(os.getenv('INKDIGIT_HTTP_PORT', 8000))); \
server.request('GET', '/v2/health/ready'); \
raise SystemExit(server.getresponse().status != 200)"]
CMD ["serve"]
