# Sluice on one machine, for a cluster elsewhere. docs/install.md says what to set.
name: sluice

x-sluice: &sluice
  build: .
  restart: unless-stopped
  # The owner of the kubeconfig, which is mounted with its own mode.
  user: '${SLUICE_UID:-1000}'
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  secrets: [kubeconfig]
  # A worker finishes the passes under way, for up to 25 s.
  stop_grace_period: 30s
  depends_on:
    postgres: { condition: service_healthy }
  healthcheck:
    test:
      - CMD
      - node
      - --eval
      - "fetch('http://127.0.0.1:7466/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"
    interval: 10s
    start_period: 30s

# A name with no value is passed on from your environment, if it is set there.
x-settings: &settings
  DATABASE_URL: postgres://sluice:${POSTGRES_PASSWORD:-sluice}@postgres/sluice
  KUBECONFIG: /run/secrets/kubeconfig
  REDIS_URL:
  SLUICE_NAMESPACES:
  SLUICE_RECORD:
  AWS_REGION:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:

services:
  api:
    <<: *sluice
    environment:
      <<: *settings
      SLUICE_ROLES: api
      SLUICE_ADMIN_TOKEN:
    ports: ['127.0.0.1:7466:7466']

  worker:
    <<: *sluice
    environment:
      <<: *settings
      SLUICE_ROLES: worker
    deploy: { replicas: 2 }

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: sluice
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-sluice}
    ports: ['127.0.0.1:5432:5432']
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sluice]
      interval: 2s
      retries: 30

  # Jobs can be rebuilt from Postgres, so nothing here is saved.
  valkey:
    image: valkey/valkey:8-alpine
    restart: unless-stopped
    profiles: [valkey]
    command: [valkey-server, --save, '']
    ports: ['127.0.0.1:6379:6379']

secrets:
  kubeconfig:
    file: ${SLUICE_KUBECONFIG:-~/.kube/config}

volumes:
  postgres:
