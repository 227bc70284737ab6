FROM python:3.15-slim

# Fonts for the diagrams: most scripts, Chinese, Japanese and Korean, and emoji.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        fontconfig fonts-dejavu-core fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md /src/
COPY bot /src/bot
COPY models /src/models
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[diagrams]" && rm -rf /src

# compose.yaml mounts volumes on /keys and /backups. A new volume inherits the owner of its mount point.
RUN useradd --uid 10001 --home-dir /data --create-home mimic \
    && install --directory --owner mimic --group mimic --mode 700 /keys /backups
USER mimic
WORKDIR /data
VOLUME /data
ENV MIMIC_CONFIG=/data/config.toml MIMIC_DATABASE=/data/mimic.db

HEALTHCHECK --interval=10s --timeout=10s --start-period=5m --retries=2 CMD ["mimic", "status"]

ENTRYPOINT ["mimic"]
# Docker restarts a container whatever its exit code. With --hold, the bot waits after a permanent error.
CMD ["run", "--hold"]
