# One container, on SQLite.
name: turnwatch

services:
  turnwatch:
    build: {context: .., dockerfile: deploy/Dockerfile}
    image: turnwatch
    environment:
      TURNWATCH_PASSWORD: ${TURNWATCH_PASSWORD:?the dashboard's password}
      TURNWATCH_INGEST_TOKEN: ${TURNWATCH_INGEST_TOKEN:?the token that applications send}
    ports: ["127.0.0.1:4318:4318"]
    volumes:
      - data:/data
      # - ./turnwatch.yaml:/etc/turnwatch/turnwatch.yaml:ro
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s
    restart: unless-stopped

volumes:
  data:
