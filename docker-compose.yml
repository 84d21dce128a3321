# Outfall on one machine, with each service in a container of its own. See docs/docker.md.
name: outfall

x-image: &image
  build: { context: ., dockerfile: deploy/Dockerfile }
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  OUTFALL_DATABASE_URL_FILE: /credentials/database-url
  OUTFALL_MASTER_KEY_FILE: /credentials/master-key
  OUTFALL_KAFKA_BROKERS: kafka:9092
  OUTFALL_EGRESS_ALLOW: ${OUTFALL_EGRESS_ALLOW:-}

x-service: &service
  <<: *image
  environment: *settings
  volumes: ["credentials:/credentials:ro"]
  depends_on:
    migrate: { condition: service_completed_successfully }
    kafka: { condition: service_healthy }
  healthcheck:
    test:
      [CMD, node, --eval, "fetch('http://127.0.0.1:4680/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    start_period: 30s
  restart: unless-stopped
  stop_grace_period: 30s

# The data folder holds revisions, and what the collectors have stored and delivered.
x-with-data: &with-data
  volumes: ["credentials:/credentials:ro", "data:/data"]

services:
  credentials:
    <<: *image
    command: [node, deploy/generate-credentials.js, /credentials, "postgres:5432"]
    volumes: ["credentials:/credentials"]
    network_mode: none

  postgres:
    image: postgres:15-alpine
    environment:
      POSTGRES_USER: outfall
      POSTGRES_PASSWORD_FILE: /credentials/postgres-password
    volumes: ["credentials:/credentials:ro", "postgres:/var/lib/postgresql/data"]
    depends_on:
      credentials: { condition: service_completed_successfully }
    healthcheck:
      # Over TCP, because the image's first, temporary server answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, outfall]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 15s
      timeout: 15s
      start_period: 60s
    restart: unless-stopped

  migrate:
    <<: *image
    command: [outfall, migrate]
    environment:
      OUTFALL_DATABASE_URL_FILE: /credentials/database-url
    volumes: ["credentials:/credentials:ro"]
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: [*with-data, *service]
    command: [outfall, serve, --only, api]
    environment:
      <<: *settings
      OUTFALL_OPERATOR_TOKEN_FILE: /credentials/operator-token
    ports: ["127.0.0.1:4680:4680"]

  relay:
    <<: *service
    command: [outfall, serve, --only, relay]

  projector:
    <<: *service
    command: [outfall, serve, --only, projector]

  config-worker:
    <<: [*with-data, *service]
    command: [outfall, serve, --only, config-worker]

  restart-worker:
    <<: [*with-data, *service]
    command: [outfall, serve, --only, restart-worker]

  notifier:
    <<: *service
    command: [outfall, serve, --only, notifier]

volumes:
  credentials:
  data:
  kafka:
  postgres:
