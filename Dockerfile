ARG GO_IMAGE=docker.io/library/golang:1.26

FROM ${GO_IMAGE} AS build
ARG GOPROXY=https://proxy.golang.org,direct
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=${VERSION}" -o /out/turnmend ./cmd/turnmend
# The last stage has no shell to make a directory with.
WORKDIR /out/state

FROM scratch
LABEL org.opencontainers.image.title=turnmend \
      org.opencontainers.image.source=https://github.com/turnmend/turnmend \
      org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/LICENSE /LICENSE
COPY --from=build /out/turnmend /usr/local/bin/turnmend
COPY --from=build --chown=65532:65532 /out/state /var/lib/turnmend
# XDG_STATE_HOME only moves the default store, so a config file can still choose another.
ENV XDG_STATE_HOME=/var/lib \
    TURNMEND_LISTEN=:8080 \
    TURNMEND_ADMIN_LISTEN=:9464
USER 65532:65532
VOLUME /var/lib/turnmend
EXPOSE 8080 9464
ENTRYPOINT ["/usr/local/bin/turnmend"]
CMD ["serve"]
