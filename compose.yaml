# Postgres, one node that serves the API, and workers. See docs/deployment.md.
#   STORYREEL_API_KEY=... POSTGRES_PASSWORD=... docker compose up --detach --scale worker=2
name: storyreel

x-node: &node
  build: .
  restart: unless-stopped
  init: true
  environment:
    STORYREEL_API_KEY: ${STORYREEL_API_KEY:?Choose an API key}
    STORYREEL_DATABASE_URL: postgresql://storyreel@database/storyreel
    STORYREEL_MEDIA_URL: /media-store
    # Apart from the URL, in which some characters would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for Postgres}
  volumes:
    - data:/data
    - media:/media-store
    - models:/models
  depends_on:
    database:
      condition: service_healthy

services:
  api:
    <<: *node
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports:
      - "127.0.0.1:8000:8000"

  worker:
    <<: *node
    command: [worker]
    # The image's check asks the API. Workers show in the API's /metrics instead.
    healthcheck:
      disable: true

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: storyreel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for Postgres}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which is closed while the image sets up a new database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, storyreel]
      interval: 5s
      retries: 24

volumes:
  data:
  database:
  media:
  models:
