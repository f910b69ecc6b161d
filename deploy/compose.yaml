# The bridge and its model proxy beside a standalone TrueForge. See docs/deploy.md.
name: trueforge-bridge

x-bridge: &bridge
  build: ..
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  volumes:
    - bridge:/data
    - type: bind
      source: ${SOPS_DIR:?Set SOPS_DIR to the absolute path of your rules}
      target: /sops
      read_only: true
      # A mistyped path must not become an empty folder of rules.
      bind: { create_host_path: false }

services:
  trueforge:
    image: ${TRUEFORGE_IMAGE:?Set TRUEFORGE_IMAGE to the image that TrueForge publishes}
    restart: unless-stopped
    environment:
      STANDALONE: 'true'
      HOST: 0.0.0.0
      SQLITE_PATH: /data/trueforge.db
      # From 0.2.1, TrueForge calls a private address only if it is listed.
      OUTBOUND_URL_ALLOWED_HOSTS: '["proxy"]'
    volumes: ['trueforge:/data']
    # Standalone TrueForge has no sign-in, so it is published on loopback alone.
    ports: ['127.0.0.1:8790:8790']

  bridge:
    <<: *bridge
    command: [run, --local]
    environment:
      INTUTIC_SOPS_DIR: /sops
      # With the proxy, set it to http://proxy:4000.
      BRIDGE_PROXY_URL: ${BRIDGE_PROXY_URL:-}
      TRUEFORGE_BASE_URL: http://trueforge:8790
    ports: ['127.0.0.1:8795:8795']
    depends_on: [trueforge]

  proxy:
    <<: *bridge
    profiles: [proxy]
    command: [proxy, --local]
    environment:
      INTUTIC_SOPS_DIR: /sops
      # The image's health check reads this one.
      BRIDGE_PORT: '4000'
    env_file:
      - { path: proxy.env, required: false }
    ports: ['127.0.0.1:4000:4000']

volumes:
  trueforge:
  bridge:
