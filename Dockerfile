# Any Debian image with Python 3.11 or later and its venv module.
ARG BASE=python:3.11-slim

# facecca, its libraries and its networks, all in /opt/facecca.
FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/facecca/bin:$PATH
WORKDIR /source
RUN apt-get update && apt-get install --yes --no-install-recommends binutils

COPY requirements.txt .
RUN python3 -m venv /opt/facecca \
    && pip install --no-compile --no-deps --only-binary :all: --requirement requirements.txt

COPY . .
RUN pip install --no-compile --no-deps . && pip uninstall --yes pip setuptools \
    && install -m 644 deploy/healthcheck.py deploy/slim/check.py /opt/facecca

# NETWORKS lists the embedders to carry, such as "sface,buffalo_s". `required` is the default one,
# and `none` is for the classic engine. Each comes with the detector and the liveness network.
# They come from ./models or else a download, which FACECCA_OFFLINE=1 forbids.
# Other files in ./models are left out, since their terms may forbid passing them on.
ARG FACECCA_OFFLINE=0
ARG NETWORKS=required
RUN mkdir -p models /opt/facecca/models \
    && for network in $(echo "${NETWORKS:-required}" | tr , ' '); do \
        case $network in none) continue ;; required) network= ;; esac; \
        files=$(FACECCA_NETWORK=$network facecca models fetch --models models) \
            && install -m 644 $files /opt/facecca/models || exit 1; \
    done

# Remove what facecca never loads: the files in unused.txt, the debug symbols of the three packages
# that have many, and second copies of shared libraries.
# The libraries in *.libs are not stripped, because that can break them and would save little.
RUN cd /opt/facecca/lib/python3*/site-packages \
    && python3 /source/deploy/slim/remove.py \
    && find av PIL uvloop -name '*.so' -exec strip --strip-debug {} + \
    && hardlink --ignore-time *.libs

# The base without apt, Perl, pip and the C library's converters for old character sets.
# dpkg's list of packages stays, for scanners. Install any Debian package of your own first.
FROM ${BASE} AS system
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data facecca
# The wheels need these two libraries, which could otherwise be removed along with apt.
RUN apt-mark manual libstdc++6 zlib1g \
    && apt-get purge --yes --auto-remove --allow-remove-essential apt \
    && dpkg --purge --force-remove-essential perl-base \
    && rm -rf /usr/local/bin/pip* /usr/local/bin/wheel /usr/local/lib/python3*/ensurepip \
        /usr/local/lib/python3*/site-packages/* /usr/lib/*/gconv /var/cache/*

# The image starts from a copy, because deleted files would still fill the base's own layers.
FROM scratch
COPY --from=system / /
COPY --from=build /opt/facecca /opt/facecca

# Only /data need be writable. A replica keeps nothing there but the archive of a running restore.
RUN install -d -m 700 -o facecca -g facecca /data
ENV PATH=/opt/facecca/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    LANG=C.UTF-8 \
    TMPDIR=/data \
    FACECCA_DATA=/data \
    FACECCA_HOST=0.0.0.0 \
    FACECCA_MODELS=/opt/facecca/models \
    FACECCA_OFFLINE=1

# This fails if facecca needs something that was removed. It also leaves the bytecode of each module
# that it loads, which Python could not save later on a read-only file system.
RUN python3 /opt/facecca/check.py

USER 10001:10001
VOLUME /data
EXPOSE 8000

# A new engine or network relearns every face before the first answer. One success ends the wait.
HEALTHCHECK --start-period=1h --interval=10s --timeout=10s \
    CMD ["python3", "-IS", "/opt/facecca/healthcheck.py"]
CMD ["facecca", "serve"]
