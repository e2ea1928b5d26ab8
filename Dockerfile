# The default image serves every role. `--target worker` builds a small one for the actors and evaluators of
# the sparse design, without libtorch.
FROM rust:1.95-bookworm AS build-worker
WORKDIR /src
COPY . .
RUN make worker

FROM build-worker AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip python3-venv stockfish
# The binary finds libtorch where it was built against it: below /opt/outply. It comes with CUDA, so a host
# needs only the NVIDIA driver.
ENV XDG_CACHE_HOME=/opt OUTPLY_CUDA=1
RUN make outply python \
    && python3 -m pip install --target /opt/outply/python chess numpy safetensors \
    && cp -r python/outply /opt/outply/python

FROM debian:bookworm-slim AS worker
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates stockfish \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 outply \
    && install --directory --owner outply /data
COPY --from=build-worker /src/target/release/outply-worker /usr/local/bin/outply-worker
USER 10001
WORKDIR /data
ENTRYPOINT ["outply-worker"]

FROM worker
# Python and the package are for --model.
USER root
RUN apt-get update && apt-get install --yes --no-install-recommends python3 && rm -rf /var/lib/apt/lists/*
USER 10001
# GKE mounts the driver here, and registers it nowhere.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/nvidia/lib NVIDIA_DRIVER_CAPABILITIES=compute,utility
ENV PYTHONPATH=/opt/outply/python:/opt/outply/torch-2.11.0
COPY --from=build /opt/outply /opt/outply
COPY --from=build /src/target/release/outply /usr/local/bin/outply
ENTRYPOINT ["outply"]
