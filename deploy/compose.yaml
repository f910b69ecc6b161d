# The bridge in front of a standalone TrueForge. See docs/deploy.md.
name: trueforge-bridge

services:
  # It publishes no port, so that every client goes through the gateway.
  trueforge:
    image: ${TRUEFORGE_IMAGE:?Set TRUEFORGE_IMAGE to the image that TrueForge publishes}
    restart: unless-stopped
    environment:
      STANDALONE: 'true'
      HOST: 0.0.0.0
      SQLITE_PATH: /data/trueforge.db
      # From 0.2.1, TrueForge calls a private address only if it is listed.
      OUTBOUND_URL_ALLOWED_HOSTS: '["proxy"]'
    networks: [trueforge]
    volumes: ['trueforge:/data']
    depends_on:
      volume-owner: { condition: service_completed_successfully }

  # A new volume belongs to root, and newer TrueForge images run as user 10001. Older ones run as root, and do not mind.
  volume-owner:
    image: ${TRUEFORGE_IMAGE}
    user: '0'
    entrypoint: [chown, -R, '10001', /data]
    network_mode: none
    volumes: ['trueforge:/data']

  bridge:
    build: ..
    command: [serve, --local]
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    depends_on: [trueforge]
    environment:
      INTUTIC_SOPS_DIR: /sops
      TRUEFORGE_BASE_URL: http://trueforge:8790
      # To send TrueForge's models through the proxy, set it to http://proxy:4000.
      BRIDGE_PROXY_URL: ${BRIDGE_PROXY_URL:-}
      # Make one with `openssl rand -base64 32`. With none, a key is made and kept on the volume.
      BRIDGE_SIGNING_KEY: ${BRIDGE_SIGNING_KEY:-}
      BRIDGE_CHECKPOINT_FILE: /checkpoint/bridge.checkpoint
    env_file:
      - { path: proxy.env, required: false }
    networks:
      default: { aliases: [proxy] }
      trueforge: { aliases: [proxy] }
    # Standalone TrueForge has no sign-in, so everything is published on loopback alone.
    ports:
      # The gateway takes TrueForge's usual port, which is also where a standalone server's MCP sign-in returns.
      - 127.0.0.1:8790:8796
      - 127.0.0.1:8795:8795
      - 127.0.0.1:4000:4000
    volumes:
      - bridge:/data
      # Apart from the journal, so that it shows when that volume is lost or restored.
      - checkpoint:/checkpoint
      - type: bind
        source: ${SOPS_DIR:?Set SOPS_DIR to the absolute path of your rules}
        target: /sops
        read_only: true
        # A mistyped path must not become an empty folder of rules.
        bind: { create_host_path: false }

networks:
  # Apart from the default network, so that a container which you add cannot go round the gateway.
  trueforge:

volumes:
  trueforge:
  bridge:
  checkpoint:
