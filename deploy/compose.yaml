# tsute behind Caddy, which adds TLS. docs/guides/self-hosting.md has the steps.
name: tsute

x-service: &service
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Unlike the default driver, this one rotates its files.
  logging: {driver: local}

services:
  tsute:
    <<: *service
    build: ..
    env_file: tsute.env
    environment:
      TSUTE_JWT_SECRET_FILE: /run/secrets/jwt-secret
    secrets: [jwt-secret]
    volumes:
      - store:/var/lib/tsute
      - cache:/var/cache/tsute
    # The server takes up to a minute to finish the requests that are under way.
    stop_grace_period: 75s

  caddy:
    <<: *service
    image: caddy:2.11-alpine
    cap_add: [NET_BIND_SERVICE]
    depends_on: [tsute]
    environment:
      TSUTE_DOMAIN: ${TSUTE_DOMAIN:-localhost}
      TSUTE_UPSTREAM: tsute:8210
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    tmpfs: [/config]

secrets:
  jwt-secret:
    file: secrets/jwt-secret

volumes:
  store:
  cache:
  certificates:
