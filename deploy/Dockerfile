# From the repository's root: docker build -f deploy/Dockerfile -t turnwatch .
FROM python:3.11-slim AS build
RUN python -m venv /opt/turnwatch
WORKDIR /source
COPY . .
RUN /opt/turnwatch/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/turnwatch /opt/turnwatch
RUN useradd --uid 10001 --user-group --no-create-home turnwatch \
    && install -d -o turnwatch -g turnwatch -m 700 /data
ENV PATH=/opt/turnwatch/bin:$PATH TURNWATCH_DATA_DIR=/data PYTHONUNBUFFERED=1
# A turnwatch.yaml that is mounted here is read.
WORKDIR /etc/turnwatch
USER 10001:10001
VOLUME /data
EXPOSE 4318
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:4318/readyz', timeout=5)"]
ENTRYPOINT ["turnwatch"]
CMD ["serve", "--host", "0.0.0.0"]
