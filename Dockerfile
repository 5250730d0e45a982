ARG BASE=debian:12-slim
FROM $BASE AS build
WORKDIR /src
COPY hack/setup hack/setup
COPY hack/lib/common.sh hack/lib/attempt.sh hack/lib/
RUN hack/setup build
COPY . .
RUN make build && hack/image-root build/bin /image

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin:/usr/bin:/bin
USER 65532:65532
CMD ["berth-extender", "--help"]
