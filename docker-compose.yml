# The first time, make the passwords and the first key. There are no default secrets.
#
#   (umask 077; set -C; docker run --rm "$(docker build -q .)" motherlode keys bootstrap > .env)
#   docker compose up -d
#
# Any other MOTHERLODE_* setting can be added to .env.
name: motherlode

x-motherlode: &motherlode
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    MOTHERLODE_DATABASE_URL: postgresql://motherlode:${POSTGRES_PASSWORD:?make .env as the top of docker-compose.yml says}@postgres:5432/motherlode
    MOTHERLODE_BROKER_URL: redis://:${REDIS_PASSWORD:?make .env as the top of docker-compose.yml says}@redis:6379/0
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_started

services:
  api:
    <<: *motherlode
    command: [motherlode, serve, --host, 0.0.0.0]
    ports:
      - ${PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *motherlode
    command: [motherlode, worker]
    volumes:
      - kernels:/var/cache/motherlode

  migrate:
    <<: *motherlode
    command: [motherlode, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: motherlode
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make .env as the top of docker-compose.yml says}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, motherlode]
      interval: 2s
      retries: 30

  # It holds only "try job N" messages, which the API publishes again if they are lost.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?make .env as the top of docker-compose.yml says}"]

volumes:
  database:
  kernels:
