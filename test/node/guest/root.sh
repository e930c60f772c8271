#!/usr/bin/env bash
# Makes the guest's root file system in a new folder, from Debian's packages. Usage: root.sh FOLDER
set -euo pipefail

readonly root=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

packages=(base-files busybox-static conntrack containerd containernetworking-plugins iproute2 iptables kmod
  linux-image-cloud-amd64 mount netbase nginx runc util-linux)
mmdebstrap --variant=extract --mode=root --include="${packages[*]}" --aptopt='Acquire::Languages "none"' \
  --keyring=/usr/share/keyrings/debian-archive-keyring.gpg trixie "$root"

# link_busybox FOLDER makes each command of busybox that FOLDER lacks a link to it.
link_busybox() {
  for name in $("$root/usr/bin/busybox" --list); do [[ -e $1/$name || -L $1/$name ]] || ln -s busybox "$1/$name"; done
}

# Extracting runs no maintainer script, so their work is done here.
link_busybox "$root/usr/bin"
for name in ip{,6}tables{,-save,-restore}; do ln -sf xtables-nft-multi "$root/usr/sbin/$name"; done
echo root:x:0:0::/root:/bin/sh >"$root/etc/passwd"
echo root:x:0: >"$root/etc/group"
echo 127.0.0.1 localhost >"$root/etc/hosts"
: >"$root/etc/resolv.conf"
openssl rand -hex 16 >"$root/etc/machine-id"

# kmod cannot unpack modules without liblzma. Those that a node needs are unpacked here, and the rest removed.
needed='net/(netfilter|ipv[46]|bridge|llc|802|core)|lib|crypto/crc|fs/overlayfs|drivers/(virtio|char/hw_random|net/(virtio|veth|net_failover))'
find "$root/usr/lib/modules" -name '*.ko.xz' | grep -E "/kernel/($needed)" | xargs xz --decompress
find "$root/usr/lib/modules" -name '*.ko.xz' -delete
chroot "$root" depmod "$(ls "$root/usr/lib/modules")"

# The guest reaches no registry, so Debian's nginx and busybox stand in for the two images that the tests would pull.
buildah() { command buildah --storage-driver vfs --root "$scratch/storage" --runroot "$scratch/run" "$@"; }
container=$(buildah from scratch)
image=$(buildah mount "$container")
mkdir -p "$root/images" "$image"/{bin,etc/nginx,run,var/lib/nginx,var/log/nginx}

# save_image FILE NAME COMMAND saves what is in $image so far.
save_image() {
  buildah config --env PATH=/bin --cmd "$3" "$container"
  buildah commit --quiet "$container" "docker-archive:$root/images/$1:$2" >/dev/null
}

cp "$root/usr/bin/busybox" "$image/bin"
link_busybox "$image/bin"
save_image pause.tar localhost/pause:1 'sleep inf'

cp "$root/usr/sbin/nginx" "$image/bin"
for library in $(chroot "$root" /lib64/ld-linux-x86-64.so.2 --list /usr/sbin/nginx | grep -o '/[^ ]*'); do
  install -D "$root$library" "$image$library"
done
cp "$root"/etc/{passwd,group} "$image/etc"
echo 'user root; error_log stderr; events {} http { access_log off; server { listen 80; return 200 "Welcome to nginx!"; } }' \
  >"$image/etc/nginx/nginx.conf"
save_image nginx.tar docker.io/library/nginx:1.29-alpine "nginx -g 'daemon off;'"
