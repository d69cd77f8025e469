FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/horolog --root /installed

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner 65532 --group 65532 /data
COPY --from=build /installed/bin/horolog /usr/local/bin/horolog
USER 65532:65532
WORKDIR /data
ENV HOME=/data HOROLOG_LISTEN=0.0.0.0:7460
EXPOSE 7460
ENTRYPOINT ["horolog"]
CMD ["serve"]
