#!/usr/bin/env bash
# Runs a command beside a throwaway cluster, whose one node is a QEMU guest that has the image in ARCHIVE.
# The command gets the cluster in KUBECONFIG, as the context "guest". Usage: run.sh ARCHIVE COMMAND...
set -euo pipefail
cd "$(dirname "$0")/../../.."

readonly here=test/node/guest run=$PWD/.cache/node/run host=10.77.0.1
# A change to root.sh makes a new root.
root=$PWD/.cache/node/root-$(sha256sum <$here/root.sh | cut -c -12)

# The script runs twice. The first run fetches what is missing. The second is process 1 of new namespaces, so it has no
# network but the guest's, and all that it starts ends with it.
if (($$ != 1)); then
  ((EUID == 0)) || { echo "Without Docker the node is a QEMU guest, which needs root." >&2; exit 1; }
  hash qemu-system-x86_64 mmdebstrap mke2fs ip buildah openssl xz ||
    { echo "Run: apt-get install qemu-system-x86 mmdebstrap e2fsprogs iproute2 buildah openssl xz-utils" >&2; exit 1; }
  programs=$(go run ./test/node/programs)
  if [[ ! -d $root ]]; then
    rm -rf .cache/node/root-*
    $here/root.sh "$root.partial"
    mv "$root.partial" "$root"
  fi
  PATH=$programs:$PATH exec unshare --net --pid --mount-proc --kill-child $here/run.sh "$@"
fi

readonly archive=$1
shift
rm -rf "$run"
mkdir -m 700 "$run"
trap 'rm -rf "$run"/{root,disk,etcd}' EXIT
trap 'exit 130' INT
export KUBECONFIG=$run/kubeconfig KUBECACHEDIR=$run/cache

# start PROGRAM ARGS... runs a server in the background.
start() {
  { "$@" </dev/null >"$run/$1.log" 2>&1 || true; echo "$1" >>"$run/ended"; } &
}

# await WHAT COMMAND... repeats COMMAND until it succeeds, or a server has ended.
await() {
  local -r deadline=$((SECONDS + 600))
  echo "Waiting for $1"
  until "${@:2}" &>/dev/null; do
    [[ ! -s $run/ended ]] || { echo "$(<"$run/ended") has ended; the logs are in $run" >&2; exit 1; }
    ((SECONDS < deadline)) || { echo "Gave up on $1; the logs are in $run" >&2; exit 1; }
    sleep 2
  done
}

ip link set lo up
ip tuntap add tap0 mode tap
ip address add $host/24 dev tap0
ip link set tap0 up
ip route add 10.244.0.0/24 via 10.77.0.2

# One token serves the administrator and the node. The API server shows client.crt to the kubelet.
token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >"$run/tokens.csv"
openssl genrsa -out "$run/accounts.key"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /O=system:masters/CN=apiserver \
  -keyout "$run/client.key" -out "$run/client.crt" 2>"$run/openssl.log"

start etcd --data-dir "$run/etcd" --unsafe-no-fsync
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address $host --advertise-address $host \
  --cert-dir "$run" --token-auth-file "$run/tokens.csv" --authorization-mode RBAC \
  --service-cluster-ip-range 10.96.0.0/16 --service-account-issuer https://kubernetes.default.svc \
  --service-account-key-file "$run/accounts.key" --service-account-signing-key-file "$run/accounts.key" \
  --kubelet-preferred-address-types InternalIP --kubelet-client-certificate "$run/client.crt" --kubelet-client-key "$run/client.key"
await "the API server's certificate" test -s "$run/apiserver.key"
{
  kubectl config set-cluster guest --server https://$host:6443 --certificate-authority "$run/apiserver.crt" --embed-certs
  kubectl config set-credentials guest --token "$token"
  kubectl config set-context guest --cluster guest --user guest
  kubectl config use-context guest
} >/dev/null

# Hard links spare a copy of the root. A file that is replaced must be removed first, or it would change in the cache too.
cp -al "$root" "$run/root"
cp -R --remove-destination $here/files/. "$run/root"
cp "$(command -v kubelet)" "$(command -v kube-proxy)" "$run/root/usr/bin"
cp "$KUBECONFIG" "$run/client.crt" "$run/root/etc/kubernetes"
cp "$archive" "$run/root/images"
mke2fs -q -t ext4 -O ^has_journal -d "$run/root" "$run/disk" 6G >/dev/null

# The CPU is emulated, as KVM seldom works where Docker does not. With two of them, the kernel has been seen to panic.
start qemu-system-x86_64 -accel tcg,tb-size=512 -cpu qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+cx16 -smp 1 -m 3072 \
  -machine q35 -nodefaults -display none -no-reboot -serial "file:$run/console.log" -kernel "$root"/boot/vmlinuz-* \
  -append 'console=ttyS0 quiet root=/dev/nvme0n1 rw rootwait init=/init panic=-1 mitigations=off apparmor=0 audit=0 init_on_alloc=0 tsc=reliable' \
  -drive "file=$run/disk,if=none,id=disk,format=raw,cache=unsafe" -device nvme,drive=disk,serial=root -device virtio-rng-pci \
  -netdev tap,id=net,ifname=tap0,script=no,downscript=no -device virtio-net-pci,netdev=net,romfile=

await "the API server" kubectl get --raw /readyz
start kube-controller-manager --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false \
  --root-ca-file "$run/apiserver.crt" --service-account-private-key-file "$run/accounts.key" --node-monitor-grace-period 5m
start kube-scheduler --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false
await "the node" kubectl wait node/node --for condition=Ready

"$@"
