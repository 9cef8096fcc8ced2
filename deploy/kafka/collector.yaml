extensions:
  bearertokenauth:
    token: ${env:TURNWATCH_INGEST_TOKEN}

receivers:
  otlp:
    protocols:
      grpc: {endpoint: "0.0.0.0:4317", auth: {authenticator: bearertokenauth}}
      http: {endpoint: "0.0.0.0:4318", auth: {authenticator: bearertokenauth}}

exporters:
  kafka:
    brokers: ["kafka:9092"]
    # With no queue, the application gets its answer only once Kafka has the spans.
    sending_queue: {enabled: false}
    producer: {required_acks: -1, compression: zstd, max_message_bytes: 16000000}

service:
  extensions: [bearertokenauth]
  pipelines:
    traces: {receivers: [otlp], exporters: [kafka]}
    logs: {receivers: [otlp], exporters: [kafka]}
