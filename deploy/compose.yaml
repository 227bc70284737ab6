# See docs/setup.md, "Docker".
name: mimic

services:
  mimic:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    environment:
      # `init` and `encrypt` create the key in the user config directory, as /keys/mimic/mimic.key.
      XDG_CONFIG_HOME: /keys
      # `init` writes this to the config of a new database.
      MIMIC_BACKUP_DIRECTORY: /backups
    volumes:
      - data:/data
      - keys:/keys
      - backups:/backups
    logging:
      driver: local

volumes:
  data:
  keys:
  backups:
