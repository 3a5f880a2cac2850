# See docs/deploy.md. Nothing here asks callers for credentials, so every port is published
# on 127.0.0.1 only.
name: inkdigit

x-confined: &confined
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-server: &server
  <<: *confined
  build:
    context: .
    target: server
  environment: &server-environment
    INKDIGIT_ALLOW_ANONYMOUS: "1"
    INKDIGIT_LOG_FORMAT: json
  networks:
    default:
      # The balancer and Prometheus find every server under this one name.
      aliases: [servers]
  init: true
  restart: unless-stopped
  # Time to finish accepted work after SIGTERM.
  stop_grace_period: 40s

services:
  server:
    <<: *server
    ports:
      - "127.0.0.1:${INKDIGIT_GRPC_PORT:-50051}:50051"
      - "127.0.0.1:${INKDIGIT_HTTP_PORT:-8000}:8000"
    volumes:
      # Writable, so that `docker compose cp` can put a model there.
      - models:/models

  train:
    <<: *confined
    profiles: [train]
    build:
      context: .
      target: train
    working_dir: /data
    volumes:
      - "${INKDIGIT_DATASETS:-.}:/data:ro"
      - models:/models
      - cache:/cache
    init: true

  replica:
    <<: *server
    profiles: [replicas]
    environment:
      <<: *server-environment
      INKDIGIT_WORKERS: "1"
    volumes:
      - models:/models:ro
    deploy:
      replicas: 2

  balancer:
    <<: *confined
    profiles: [replicas]
    image: haproxy:3.2-alpine
    environment:
      SERVERS: servers
    ports:
      - "127.0.0.1:${BALANCER_GRPC_PORT:-50052}:50051"
      - "127.0.0.1:${BALANCER_HTTP_PORT:-8001}:8000"
    volumes:
      - ./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    depends_on:
      replica:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 40s

  prometheus:
    <<: *confined
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports:
      - "127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - metrics:/prometheus
    restart: unless-stopped

volumes:
  models:
  cache:
  metrics:
