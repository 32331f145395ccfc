FROM node:22-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
# Of the install scripts only Bun's is needed, and the package's own needs the sources.
RUN npm ci --no-audit --no-fund --ignore-scripts && npm rebuild bun
COPY . .
RUN npm run -s build -- sless

# The executable needs only the C library.
FROM gcr.io/distroless/base-debian12:nonroot
COPY --from=build /src/dist/sless /usr/local/bin/sless
USER 65532:65532
EXPOSE 8090 9090
ENTRYPOINT ["/usr/local/bin/sless"]
CMD ["server"]
