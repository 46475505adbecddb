# One image for every role, and for each crawl's Redis.
FROM docker.io/library/debian:12-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 python3-venv \
        chromium-headless-shell fonts-dejavu-core fonts-liberation fonts-noto-color-emoji tesseract-ocr \
    && apt-get clean && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /tmp crawlyard \
    && install --directory --owner crawlyard --group root --mode 770 /data

ENV PATH=/opt/crawlyard/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
ENV CRAWLYARD_CACHE_DIR=/opt/crawlyard/cache CRAWLYARD_DATA_DIR=/data CRAWLYARD_MODEL_DIR=/tmp/models
# Chromium's sandbox needs user namespaces, which a confined container does not get.
ENV CRAWLYARD_CHROMIUM_SANDBOX=false

COPY requirements/media.txt /build/
RUN python3 -m venv /opt/crawlyard && pip install --no-deps --requirement /build/media.txt

COPY pyproject.toml README.md LICENSE /build/
COPY tools/build_hook.py tools/frontend.py /build/tools/
COPY frontend /build/frontend
COPY backend /build/backend
RUN pip install --no-deps /build \
    && valkey=$(crawlyard set-up valkey) \
    && ln --symbolic "$valkey" /usr/local/bin/valkey-server \
    && rm -rf /build /opt/crawlyard/cache/index /opt/crawlyard/cache/packages /root/.npm /root/.cache

# Any user id will do. One that is not in /etc/passwd has no home, and reaches /data through group 0.
ENV HOME=/tmp
USER 10001:10001
EXPOSE 8000
ENTRYPOINT ["crawlyard"]
CMD ["serve", "--host", "0.0.0.0"]
