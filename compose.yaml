# The separate services on one machine, with Consul and PostgreSQL:
#   export FYKE_TOKEN=$(openssl rand -hex 24) POSTGRES_PASSWORD=$(openssl rand -hex 24)
#   docker compose up --build
name: fyke

x-environment: &environment
  FYKE_TOKEN: ${FYKE_TOKEN:?set FYKE_TOKEN}
  FYKE_CONSUL: http://consul:8500
  FYKE_LISTEN: 0.0.0.0:7700
  FYKE_METRICS: 0.0.0.0:7703

x-service: &service
  build: .
  environment: *environment
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 40s
  depends_on: [consul]

x-stateful-service: &stateful-service
  <<: *service
  environment:
    <<: *environment
    FYKE_DATABASE: postgresql://fyke:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@postgres/fyke
  depends_on:
    consul: {condition: service_started}
    postgres: {condition: service_healthy}

services:
  coordinator:
    <<: *stateful-service
    command: [serve, coordinator]
    ports: ["127.0.0.1:7700:7700"]
  cookies:
    <<: *stateful-service
    command: [serve, cookies]
  fetcher:
    <<: *service
    command: [serve, fetcher]
  extractor:
    <<: *service
    command: [serve, extractor]
    deploy: {replicas: 2}
  urlgen:
    <<: *service
    command: [serve, urlgen]
  console:
    <<: *service
    command: [serve, console, "--listen=0.0.0.0:7701"]
    ports: ["127.0.0.1:7701:7701"]
  consul:
    image: hashicorp/consul:1.20
    command: [agent, -dev, -client=0.0.0.0, -log-level=info, -hcl=disable_update_check=true]
    restart: unless-stopped
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: fyke
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=fyke]
      interval: 2s
      retries: 30

volumes:
  postgres:
