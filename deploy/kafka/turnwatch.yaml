kafka:
  bootstrap_servers: ["kafka:9092"]
  topics: [otlp_spans, otlp_logs]
