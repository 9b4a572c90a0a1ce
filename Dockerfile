FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o tsute ./cmd/tsute

# Alpine brings CA certificates, wget for the health check, and the sh that runs --transform.
FROM alpine:3.22
# A new volume takes the owner of the folder that it is mounted on.
RUN install -d -o 10001 -g 10001 -m 700 /var/lib/tsute /var/cache/tsute
COPY --from=build /src/tsute /usr/local/bin/tsute
USER 10001:10001
# The first volume has the store. The second has the S3 cache and a build's temporary
# files, which can outgrow memory. Nothing else is written, so the root can be read-only.
VOLUME ["/var/lib/tsute", "/var/cache/tsute"]
WORKDIR /var/lib/tsute
ENV TMPDIR=/var/cache/tsute XDG_CACHE_HOME=/var/cache/tsute
EXPOSE 8210
HEALTHCHECK CMD ["wget", "-q", "-Y", "off", "-O", "/dev/null", "http://127.0.0.1:8210/healthz"]
ENTRYPOINT ["tsute"]
CMD ["serve", "--store", "data", "--listen", "0.0.0.0:8210", "--require-credentials"]
