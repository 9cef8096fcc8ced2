# Collector -> Kafka -> workers -> PostgreSQL, with the dashboard beside them.
name: turnwatch-kafka

x-turnwatch: &turnwatch
  build: {context: ../.., dockerfile: deploy/Dockerfile}
  environment:
    TURNWATCH_DATABASE_URL: postgresql://turnwatch@postgres/turnwatch
    PGPASSWORD: ${POSTGRES_PASSWORD:?the database's password}
    TURNWATCH_KEY: ${TURNWATCH_KEY:?the hashing key, which must never change}
    TURNWATCH_PASSWORD: ${TURNWATCH_PASSWORD:?the dashboard's password}
    TURNWATCH_INGEST_TOKEN: ${TURNWATCH_INGEST_TOKEN:?the token that applications send}
  volumes: ["./turnwatch.yaml:/etc/turnwatch/turnwatch.yaml:ro"]
  depends_on:
    postgres: {condition: service_healthy}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 45s
  restart: unless-stopped

services:
  dashboard:
    <<: *turnwatch
    ports: ["127.0.0.1:8080:4318"]

  worker:
    <<: *turnwatch
    command: [worker]
    healthcheck: {disable: true}
    deploy: {replicas: 2}

  collector:
    image: otel/opentelemetry-collector-contrib:0.135.0
    environment:
      TURNWATCH_INGEST_TOKEN: ${TURNWATCH_INGEST_TOKEN}
    volumes: ["./collector.yaml:/etc/otelcol-contrib/config.yaml:ro"]
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]
    depends_on:
      kafka: {condition: service_healthy}
    restart: unless-stopped

  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_NUM_PARTITIONS: 6
      KAFKA_MESSAGE_MAX_BYTES: 16777216
      # The topics hold text that is not scrubbed yet. Only a closed segment can be deleted.
      KAFKA_LOG_RETENTION_HOURS: 24
      KAFKA_LOG_ROLL_HOURS: 1
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 15s
      start_period: 60s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: turnwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, turnwatch]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

volumes:
  kafka:
  postgres:
