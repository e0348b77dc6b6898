# On a robot:
#   ROBOT_TOML=$PWD/robot.toml docker compose -f packaging/container/agent.compose.yaml up -d
#   docker exec backtrail-agent backtrail-agent save --label "odd wobble"
name: backtrail-agent

services:
  agent:
    build: { context: ../.., dockerfile: packaging/container/Containerfile, target: agent }
    container_name: backtrail-agent
    command: [run, --config, /etc/backtrail/robot.toml, --bridge, "${BRIDGE:-ws://127.0.0.1:8765}", --http, "127.0.0.1:8767"]
    # The bridge and the decision logs are on the robot's loopback.
    network_mode: host
    volumes:
      - workspace:/var/lib/backtrail
      - type: bind
        source: ${ROBOT_TOML:?set ROBOT_TOML to the absolute path of the robot.toml}
        target: /etc/backtrail/robot.toml
        read_only: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    oom_score_adj: 500
    restart: unless-stopped
    # Stopping writes the pending clips.
    stop_grace_period: 90s
    healthcheck: { test: [CMD, backtrail-agent, status], interval: 1m }

volumes:
  workspace:
