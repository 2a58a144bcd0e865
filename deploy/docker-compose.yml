# Replicas behind nginx, sharing one PostgreSQL. deploy/.env holds the two secrets and any settings.
name: facecca-replicas

x-unattended: &unattended
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # which rotates

services:
  nginx:
    <<: *unattended
    image: nginx:1.28-alpine
    entrypoint: [nginx, -e, stderr, -p, /tmp, -c, /etc/nginx/nginx.conf]
    user: nginx
    ports:
      - ${PUBLISH:-127.0.0.1:8000}:8080 # PUBLISH=0.0.0.0:8000 lets other machines in
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
    tmpfs: ["/tmp:size=1m,mode=1777"]
    read_only: true
    cap_drop: [ALL]
    networks: [front]
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8080/health"]
      interval: 10s
    depends_on:
      facecca: {condition: service_healthy}

  facecca:
    <<: *unattended
    build:
      context: ..
      args: [FACECCA_OFFLINE, NETWORKS]
    deploy:
      replicas: ${REPLICAS:-3}
    env_file:
      - {path: .env, required: false}
    environment:
      FACECCA_API_KEY: ${FACECCA_API_KEY:?Put a long random key in deploy/.env}
      FACECCA_DATABASE_URL: postgresql://facecca@postgres/facecca
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?Put a long random password in deploy/.env}
    read_only: true
    cap_drop: [ALL]
    init: true
    stop_grace_period: 30s
    networks: [front, back]
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    <<: *unattended
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: facecca
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    networks: [back]
    healthcheck:
      # Over TCP, since the server that sets a new database up listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=facecca]
      interval: 5s
      start_period: 5m

networks:
  front:
  back:
    internal: true

volumes:
  database:
