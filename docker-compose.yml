# docker compose up --detach --wait
# docker compose exec facecca facecca key
name: facecca

services:
  facecca:
    build:
      context: .
      args: [FACECCA_OFFLINE, NETWORKS] # see docs/deployment.md
    ports:
      - ${PUBLISH:-127.0.0.1:8000}:8000 # PUBLISH=0.0.0.0:8000 lets other machines in
    env_file:
      - {path: .env, required: false} # settings, such as FACECCA_MIN_FACE=60
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    logging:
      driver: local # which rotates

volumes:
  data:
