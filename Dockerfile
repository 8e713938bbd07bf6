FROM python:3.12-slim AS build
ARG BASE_EXTRAS=postgres,parquet,s3,kafka,delta,pdf,signing
ARG EXTRAS=
COPY . /source
RUN python -m venv /opt/fyke \
    && /opt/fyke/bin/pip install --no-cache-dir --constraint /source/constraints.txt \
        "/source[${BASE_EXTRAS}${EXTRAS:+,$EXTRAS}]"

FROM python:3.12-slim
# For jobs that render: --build-arg EXTRAS=browser --build-arg PACKAGES=chromium-headless-shell
ARG PACKAGES=
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tzdata ${PACKAGES} \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /tmp fyke \
    && install -d -o fyke -g fyke /data
COPY --from=build /opt/fyke /opt/fyke
ENV PATH=/opt/fyke/bin:$PATH
USER 10001:10001
WORKDIR /data
EXPOSE 7700 7701
ENTRYPOINT ["fyke"]
# This is refused without FYKE_TOKEN.
CMD ["serve", "--listen=0.0.0.0:7700", "--console=0.0.0.0:7701"]
