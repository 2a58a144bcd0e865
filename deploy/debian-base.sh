#!/usr/bin/env bash
# Makes the local image $1: Debian with Python, from this machine's apt mirror. It stands in for the
# official Python image where no image registry can be reached. Needs root, buildah and debootstrap.
set -euo pipefail

suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $suite" | sort -u)
: "${mirror:?apt knows no Debian mirror. Run apt-get update.}"

container=$(buildah from scratch)
trap 'buildah rm "$container"' EXIT
root=$(buildah mount "$container")
debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates \
    "$suite" "$root" "${mirror%%$'\n'*}"
rm -r "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/* "$root"/usr/share/{doc,locale,man}
buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
buildah commit --quiet --format docker "$container" "$1"
