# From the repository's root: docker build -f deploy/Dockerfile -t hongyan .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --locked --release --package hongyan && cp target/release/hongyan /hongyan

FROM debian:bookworm-slim
# The certificates are for outgoing TLS, and curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner 10001 --group 10001 --mode 700 /data
COPY --from=build /hongyan /usr/local/bin/hongyan
USER 10001:10001
ENV HONGYAN_DATA=/data HONGYAN_LISTEN=0.0.0.0:8420
VOLUME /data
EXPOSE 8420
HEALTHCHECK --interval=5s --timeout=3s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8420/readyz"]
ENTRYPOINT ["hongyan"]
CMD ["serve"]
