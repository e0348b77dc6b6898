# A hub on PostgreSQL. The hub runs as user 65532, which must be able to read the certificate and its key.
#   export POSTGRES_PASSWORD=... TLS_CERT=$PWD/cert.pem TLS_KEY=$PWD/key.pem
#   docker compose -f packaging/container/hub.compose.yaml up -d
#   docker exec backtrail-hub backtrail token create --role robot
name: backtrail-hub

services:
  hub:
    build: { context: ../.., dockerfile: packaging/container/Containerfile, target: hub }
    container_name: backtrail-hub
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    ports: ["50051:50051", "8766:8766", "8767:8767"]
    secrets: [cert, key]
    volumes:
      - workspace:/var/lib/backtrail
      - ./hub.toml:/var/lib/backtrail/backtrail.toml:ro
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: docker.io/library/postgres:15
    environment:
      POSTGRES_USER: backtrail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck: { test: [CMD, pg_isready, --host, 127.0.0.1, --username, backtrail], interval: 5s, retries: 20 }

secrets:
  cert: { file: "${TLS_CERT:?set TLS_CERT to the absolute path of a PEM certificate}" }
  key: { file: "${TLS_KEY:?set TLS_KEY to the absolute path of its key}" }

volumes:
  database:
  workspace:
