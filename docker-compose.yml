# docs/deployment.md says what to put in .env. No secret has a default.
name: pataka

x-pataka: &pataka
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 40s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["data:/data"]
  environment:
    PATAKA_KEY: ${PATAKA_KEY:?make one with openssl rand -hex 32}
    PATAKA_OLD_KEYS: ${PATAKA_OLD_KEYS:-}
    PATAKA_URL: https://${PATAKA_HOST:?the public name, as in voice.example.org}
    PATAKA_EMAIL_URL: ${PATAKA_EMAIL_URL:-}
    PATAKA_EMAIL_FROM: ${PATAKA_EMAIL_FROM:-}
    PATAKA_S3_URL: ${PATAKA_S3_URL:-}
    DATABASE_URL: postgresql://pataka:${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}@postgres:5432/pataka
    REDIS_URL: redis://redis:6379/0
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *pataka
    command: pataka serve --web-only --host 0.0.0.0 --port 8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 30s
      timeout: 5s
      start_period: 60s

  worker-fresh:
    <<: *pataka
    command: pataka worker --queue fresh

  worker-heavy:
    <<: *pataka
    command: pataka worker --queue heavy
    cpu_shares: 256 # a quarter of the others' share, whenever they want the cores

  scheduler:
    <<: *pataka
    command: pataka scheduler

  postgres:
    image: postgres:15
    restart: unless-stopped
    command: postgres -c log_min_error_statement=panic -c log_error_verbosity=terse # no rows in the log
    environment:
      POSTGRES_USER: pataka
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, pataka]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      PATAKA_HOST: ${PATAKA_HOST:?}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [web]

volumes:
  data:
  postgres:
  certificates:
