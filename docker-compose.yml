# The platform on one host. docs/deployment.md says how to write the .env file that this needs.
name: crawlyard

x-hardened: &hardened
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  init: true

x-crawlyard: &crawlyard
  <<: *hardened
  build: .

x-mongo-url: &mongo-url
  CRAWLYARD_MONGO_URL: mongodb://crawlyard:${MONGODB_PASSWORD:?write .env first}@mongodb:27017/crawlyard?authSource=admin&directConnection=true

x-s3-url: &s3-url
  CRAWLYARD_S3_URL: http://GK000000000000000000000001:${S3_SECRET_KEY:?write .env first}@garage:3900/crawlyard?region=garage

x-scraper-token: &scraper-token
  CRAWLYARD_SCRAPER_TOKEN: ${CRAWLYARD_SCRAPER_TOKEN:?write .env first, or add this to it}

services:
  # The other roles share a container, because crawls run as the controller's children.
  # The search role keeps its indexes in /data/search.
  crawlyard:
    <<: *crawlyard
    restart: unless-stopped
    stop_grace_period: 1m
    ports: ["${CRAWLYARD_LISTEN:-127.0.0.1:8000}:8000"]
    volumes: ["crawlyard:/data"]
    networks: [default, scraper]
    env_file: .env
    environment:
      <<: [*mongo-url, *s3-url, *scraper-token]
      CRAWLYARD_SCRAPER_URL: http://scraper:8003
      CRAWLYARD_LLM_KEY: "" # The scraper's alone.
      CRAWLYARD_START_WAIT_SECONDS: "120"
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as it; it.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 2m
    depends_on:
      mongodb-set-up: {condition: service_completed_successfully}
      garage-set-up: {condition: service_completed_successfully}

  # It opens strangers' pages, so it has neither .env nor the servers' network.
  scraper:
    <<: *crawlyard
    restart: unless-stopped
    command: [scraper, --host, 0.0.0.0]
    networks: [scraper]
    volumes: ["scraper:/data"]
    environment:
      <<: *scraper-token
      CRAWLYARD_INTERNAL_URL: http://crawlyard:8000
      CRAWLYARD_MODEL_DIR: /data/models
      CRAWLYARD_SCRATCH_DIR: /data
      CRAWLYARD_SPEECH_MODELS: ${CRAWLYARD_SPEECH_MODELS:-}
      CRAWLYARD_MAX_DOCUMENT_BYTES: ${CRAWLYARD_MAX_DOCUMENT_BYTES:-}
      CRAWLYARD_LOG_LEVEL: ${CRAWLYARD_LOG_LEVEL:-}
      CRAWLYARD_CHROMIUM: ${CRAWLYARD_CHROMIUM:-}
      CRAWLYARD_HOST_CONCURRENCY: ${CRAWLYARD_HOST_CONCURRENCY:-}
      CRAWLYARD_HOST_RATE: ${CRAWLYARD_HOST_RATE:-}
      CRAWLYARD_MAX_SCRAPES: ${CRAWLYARD_MAX_SCRAPES:-}
      CRAWLYARD_SCRAPER_TABS: ${CRAWLYARD_SCRAPER_TABS:-}
      CRAWLYARD_LLM_URL: ${CRAWLYARD_LLM_URL:-}
      CRAWLYARD_LLM_MODEL: ${CRAWLYARD_LLM_MODEL:-}
      CRAWLYARD_LLM_KEY: ${CRAWLYARD_LLM_KEY:-}
      CRAWLYARD_LLM_CONCURRENCY: ${CRAWLYARD_LLM_CONCURRENCY:-}
      CRAWLYARD_LLM_INPUT_CHARACTERS: ${CRAWLYARD_LLM_INPUT_CHARACTERS:-}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as it; it.urlopen('http://127.0.0.1:8003/healthz')"]
      interval: 10s
      start_period: 1m

  mongodb:
    <<: *hardened
    image: docker.io/library/mongo:8.0
    restart: unless-stopped
    stop_grace_period: 1m
    user: "999:999"
    entrypoint: [sh, /etc/crawlyard/start-mongod.sh]
    command: [--wiredTigerCacheSizeGB=1]
    volumes:
      - mongodb:/data/db
      - ./chart/files/start-mongod.sh:/etc/crawlyard/start-mongod.sh:ro,z # z lets it past SELinux.

  mongodb-set-up:
    <<: *crawlyard
    command: [set-up, mongodb]
    network_mode: service:mongodb
    environment: *mongo-url

  garage:
    <<: *hardened
    image: docker.io/dxflrs/garage:v2.2.0
    restart: unless-stopped
    entrypoint: [/garage, -c, /etc/crawlyard/garage.toml, server]
    environment:
      GARAGE_RPC_SECRET: ${GARAGE_SECRET:?write .env first}
      GARAGE_ADMIN_TOKEN: ${GARAGE_SECRET}
      RUST_LOG: warn
    volumes:
      - garage:/var/lib/garage
      - ./chart/files/garage.toml:/etc/crawlyard/garage.toml:ro,z

  garage-set-up:
    <<: *crawlyard
    command: [set-up, garage]
    network_mode: service:garage
    environment:
      <<: *s3-url
      GARAGE_ADMIN_TOKEN: ${GARAGE_SECRET}

networks:
  scraper:

volumes:
  crawlyard:
  mongodb:
  garage:
  scraper: # Speech models, and scratch files.
