# docs/operations.md explains the variables, which go in a file named .env beside this one.
x-veritas: &veritas
  image: veritas
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    DATABASE_URL: "postgresql://veritas:${POSTGRES_PASSWORD:?set it in .env}@postgres/veritas"
    REDIS_URL: "redis://redis:6379/0"
    VERITAS_SECRET_KEY: "${VERITAS_SECRET_KEY:?set it in .env}"
    VERITAS_URL: "${VERITAS_URL:?set it in .env}"
    VERITAS_METRICS_TOKEN: "${VERITAS_METRICS_TOKEN:-}"
    VERITAS_SOURCE_URL: "${VERITAS_SOURCE_URL:-}"
    VERITAS_THREADS: "${VERITAS_THREADS:-}"
    VERITAS_TIME_ZONE: "${VERITAS_TIME_ZONE:-}"
  depends_on:
    postgres: {condition: service_healthy}
  healthcheck:
    test: [CMD, veritas, health]
    interval: 60s
    timeout: 20s
    start_period: 60s

services:
  web:
    <<: *veritas
    build: .
    command: [veritas, web, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"] # for the host's TLS proxy
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 60s

  importer:
    <<: *veritas
    command: [veritas, worker, --queues, quick]

  worker: # add more with --scale worker=N
    <<: *veritas
    command: [veritas, worker, --queues, models]

  beat:
    <<: *veritas
    command: [veritas, beat]

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    shm_size: 256m
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse] # no figures in its log
    environment:
      POSTGRES_USER: veritas
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?set it in .env}"
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, veritas]
      interval: 5s
      start_period: 60s

  redis: # it holds only job numbers, and the sweep sends lost ones again
    image: redis:7-bookworm
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  database:
