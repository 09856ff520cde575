ARG BUILD_IMAGE=golang:1.26-alpine
ARG RUNTIME_IMAGE=alpine:3

FROM ${BUILD_IMAGE} AS build
ARG VERSION
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -buildvcs=false -ldflags "-s -w -X main.version=${VERSION}" -o /goldpin ./cmd/goldpin

FROM ${RUNTIME_IMAGE}
# A base that is not Alpine must bring git and certificates itself.
RUN { command -v git && test -s /etc/ssl/certs/ca-certificates.crt; } || apk add --no-cache ca-certificates git
# A mounted checkout belongs to another user, and git would refuse to read it.
RUN git config --system safe.directory '*'
COPY --from=build /goldpin /usr/local/bin/goldpin
COPY LICENSE NOTICE /usr/share/doc/goldpin/
ENV HOME=/tmp
WORKDIR /repo
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/goldpin"]
