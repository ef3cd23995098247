# GCNOPT_TOKENS=$(openssl rand -hex 24) docker compose -p gcnopt -f docker/compose.yaml up --build
x-gcnopt: &gcnopt
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  # Longer than --shutdown-grace, so that the work in flight ends first.
  stop_grace_period: 160s
  depends_on:
    valkey:
      condition: service_healthy

services:
  api:
    <<: *gcnopt
    command: [serve]
    environment:
      GCNOPT_TOKENS: ${GCNOPT_TOKENS:?set GCNOPT_TOKENS to one or more tokens, separated by commas}
      GCNOPT_REDIS_URL: redis://valkey:6379
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *gcnopt
    command: [worker]
    environment:
      GCNOPT_REDIS_URL: redis://valkey:6379
      GCNOPT_WORKERS: "2"
    # The image's check is for the API; a worker listens on no port.
    healthcheck:
      disable: true
    deploy:
      replicas: 2

  valkey:
    image: valkey/valkey:8-alpine
    command: [valkey-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    restart: unless-stopped
    volumes: [jobs:/data]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s

volumes:
  jobs:
