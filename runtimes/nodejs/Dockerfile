# The pods driver's base image. Build it from the repository's root: docker build -f runtimes/nodejs/Dockerfile .
FROM node:22-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --no-audit --no-fund --ignore-scripts && npm rebuild bun
COPY . .
RUN npm run -s build -- base-images

FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates openssl unzip wget \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/dist/base-images/nodejs /opt/sless
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/opt/sless/serve"]
