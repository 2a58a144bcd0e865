# Any Debian or Ubuntu image with Python 3.11 or later and its venv module.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/facecca/bin:$PATH
WORKDIR /source
RUN apt-get update && apt-get install --yes --no-install-recommends binutils

COPY requirements.txt .
RUN python3 -m venv /opt/facecca \
    && pip install --no-deps --only-binary :all: --requirement requirements.txt

COPY . .
RUN pip install --no-deps . && pip uninstall --yes pip setuptools

# The networks come from ./models or else a download, and must match their hashes either way.
# FACECCA_OFFLINE=1 forbids the download. NETWORKS lists the embedders to carry, such as
# "sface buffalo_s": `required` is the default one, and `none` is for the classic engine.
# Each comes with the detector and the liveness network, whose absence is only a warning.
# Only those are copied, since another file in ./models may have terms that forbid passing it on.
ARG FACECCA_OFFLINE=0
ARG NETWORKS=required
RUN mkdir -p models /opt/facecca/models \
    && for network in $(echo "${NETWORKS:-required}" | tr , ' '); do \
        case $network in none) continue ;; required) network= ;; esac; \
        files=$(FACECCA_NETWORK=$network facecca models fetch --models models) \
            && install -m 644 $files /opt/facecca/models || exit 1; \
    done \
    && install -m 644 deploy/healthcheck.py /opt/facecca

# Remove what facecca never loads: the files in unused.txt, the debug symbols of the three packages
# that have many, and second copies of shared libraries. Then check that it needs none of that.
# The libraries in *.libs are not stripped, because that can break them and would save little.
RUN cd /opt/facecca/lib/python3*/site-packages \
    && python3 /source/deploy/slim/remove.py \
    && find av PIL uvloop -name '*.so' -exec strip --strip-debug {} + \
    && hardlink --ignore-time *.libs \
    && python3 -B /source/deploy/slim/check.py /opt/facecca/models

FROM ${BASE}
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data facecca \
    && install -d -m 700 -o facecca -g facecca /data
COPY --from=build /opt/facecca /opt/facecca

# Only /data need be writable. A replica keeps nothing there but the archive of a running restore.
ENV PATH=/opt/facecca/bin:$PATH \
    TMPDIR=/data \
    FACECCA_DATA=/data \
    FACECCA_HOST=0.0.0.0 \
    FACECCA_MODELS=/opt/facecca/models \
    FACECCA_OFFLINE=1
USER 10001:10001
VOLUME /data
EXPOSE 8000

# A new engine or network relearns every face before the first answer. One success ends the wait.
HEALTHCHECK --start-period=1h --interval=10s --timeout=10s \
    CMD ["python3", "-IS", "/opt/facecca/healthcheck.py"]
CMD ["facecca", "serve"]
