# One image for every role. libtorch comes with CUDA, so a host needs only the NVIDIA driver.
FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip python3-venv stockfish
# The binary finds libtorch where it was built against it: below /opt/outply.
ENV XDG_CACHE_HOME=/opt
WORKDIR /src
COPY . .
RUN make build

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates stockfish \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 outply \
    && install --directory --owner outply /data
COPY --from=build /opt/outply /opt/outply
COPY --from=build /src/target/release/outply /usr/local/bin/outply
USER 10001
WORKDIR /data
ENTRYPOINT ["outply"]
