# Build from the root of the checkout: docker build --file deploy/Dockerfile --tag outfall .

FROM otel/opentelemetry-collector-contrib:0.165.0 AS collector

FROM node:26-trixie-slim AS build
WORKDIR /app
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund \
  && npm run build --ignore-scripts \
  && npm ci --ignore-scripts --no-audit --no-fund --omit=dev --workspaces=false

FROM node:26-trixie-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates tini \
  && rm -rf /var/lib/apt/lists/* \
  && install --directory --owner=node --group=node --mode=700 /data /credentials \
  && ln -s /app/dist/outfall.js /usr/local/bin/outfall
WORKDIR /app
COPY --from=collector /otelcol-contrib /usr/local/bin/otelcol-contrib
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json ./
COPY deploy/collector deploy/collector
COPY deploy/generate-credentials.js deploy/

ENV NODE_ENV=production OUTFALL_HOST=0.0.0.0 OUTFALL_DATA_DIR=/data
# The user `node`. Kubernetes can check `runAsNonRoot` only against a number.
USER 1000:1000
EXPOSE 4680
# The process runtime's collectors need an init to reap them.
ENTRYPOINT ["tini", "--"]
CMD ["outfall", "serve"]
