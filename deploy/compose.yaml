# A run on one Docker host, with Prometheus and Grafana:
#   export OUTPLY_TOKEN=$(openssl rand -hex 32)
#   docker compose --file deploy/compose.yaml up --build
# With DEVICE=cuda before it, the learner gets a GPU. That needs NVIDIA's container
# toolkit, and driver 580 or newer.
# RECIPE names the settings, such as `gpu`.
# The dashboard is on port 7401 (HTTPS), Prometheus on 9090 and Grafana on 3000, all on loopback.
name: outply

x-role: &role
  image: outply:0.1.0
  restart: on-failure
  secrets: [token]

services:
  learner:
    <<: *role
    extends: {file: compose.devices.yaml, service: "${DEVICE:-cpu}"}
    build: ..
    command: >-
      learner --run=/data/run ${RECIPE:+--config=$RECIPE} --device=${DEVICE:-cpu} --minutes=${MINUTES:-60}
      --listen=0.0.0.0:7400 --http=0.0.0.0:7401 --token-file=/run/secrets/token
    stop_grace_period: 2m
    ports: ["127.0.0.1:7400:7400", "127.0.0.1:7401:7401"]
    volumes: ["run:/data"]
  actor:
    <<: *role
    command: [actor, "--learner=https://learner:7400", --engines=2, "--http=0.0.0.0:7401", --token-file=/run/secrets/token]
    scale: ${ACTORS:-2}
    depends_on: [learner]
  evaluator:
    <<: *role
    command: [evaluator, "--learner=https://learner:7400", --threads=2, "--http=0.0.0.0:7401", --token-file=/run/secrets/token]
    depends_on: [learner]
  # Writes the certificate by which Prometheus verifies the roles.
  certificate:
    <<: *role
    command: [certificate, --out=/data/outply.crt, --token-file=/run/secrets/token]
    volumes: ["authority:/data"]
    depends_on: [learner]
  prometheus:
    image: prom/prometheus:v3.5.0
    depends_on: {certificate: {condition: service_completed_successfully}}
    secrets: [token]
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "authority:/etc/outply:ro"]
  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/outply/board.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/outply.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/outply.yaml:ro
      - ./grafana/board.json:/etc/outply/board.json:ro

secrets:
  token:
    environment: OUTPLY_TOKEN

volumes:
  run:
  authority:
