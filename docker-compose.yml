name: inkdigit

services:
  server:
    build: .
    ports:
      # The server asks callers for no credentials, so only this machine may reach it.
      - "127.0.0.1:${INKDIGIT_GRPC_PORT:-50051}:50051"
    volumes:
      - models:/models
    init: true
    restart: unless-stopped
    # Time to finish accepted work after SIGTERM.
    stop_grace_period: 40s
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

volumes:
  models:
