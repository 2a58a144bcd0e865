#!/usr/bin/env bash
# Makes the local image $1: Debian with Python, from this machine's apt mirror. It stands in for the
# official Python image where no image registry can be reached. $2 is the Debian release, by default
# this machine's. Needs root, buildah and debootstrap.
set -euo pipefail

release=$(. /etc/os-release && echo "$VERSION_CODENAME")
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $release" | sort -u)
: "${mirror:?apt knows no Debian mirror. Run apt-get update.}"

container=$(buildah from scratch)
trap 'buildah rm "$container"' EXIT
root=$(buildah mount "$container")
packages=(python3 python3-venv ca-certificates netbase tzdata)
debootstrap --variant=minbase --include="$(IFS=,; echo "${packages[*]}")" \
    "${2:-$release}" "$root" "${mirror%%$'\n'*}"

# The official image has no bytecode and no documents but licences, and apt may remove from it
# whatever Python does not need.
chroot "$root" apt-mark auto '?installed' >/dev/null
chroot "$root" apt-mark manual "${packages[@]}"
rm -r "$root"/var/cache/apt/* "$root"/var/lib/apt/lists/* "$root"/usr/share/{locale,man}
find "$root"/usr -type f \( -name '*.pyc' -o -path '*/share/doc/*' ! -name copyright \) -delete

buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
buildah commit --quiet --format docker "$container" "$1"
