# For development. See docs/cli.md for the settings that go with it.
name: sluice

services:
  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: sluice
      POSTGRES_PASSWORD: ${SLUICE_DEV_PASSWORD:-sluice}
    ports: ['127.0.0.1:5432:5432']
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sluice]
      interval: 2s
      retries: 30

  # Jobs can be rebuilt from Postgres, so nothing here is saved.
  valkey:
    image: valkey/valkey:8-alpine
    profiles: [valkey]
    command: [valkey-server, --save, '']
    ports: ['127.0.0.1:6379:6379']

volumes:
  postgres:
