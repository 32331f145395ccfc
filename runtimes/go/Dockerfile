# The pods driver's base image. Build it from the repository's root: docker build -f runtimes/go/Dockerfile .
FROM node:22-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --no-audit --no-fund --ignore-scripts && npm rebuild bun
COPY . .
RUN npm run -s build -- base-images

FROM golang:1.26-bookworm AS host
COPY runtimes/image/host /src
RUN CGO_ENABLED=0 go build -C /src -ldflags=-s -o /host

FROM golang:1.26-bookworm
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates openssl unzip wget \
  && rm -rf /var/lib/apt/lists/*
# Otherwise every build would compile the standard library.
RUN GOCACHE=/opt/go-cache go build std
COPY --from=build /src/dist/base-images/go /opt/sless
COPY --from=host /host /opt/sless/host
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/opt/sless/serve"]
