#!/usr/bin/env bash
# on_hosts.sh MPIEXEC 2,2,1 [OPTION...] PROGRAM [ARGUMENT...]
#
# Runs an MPI job on several hosts, here with 2, 2 and 1 ranks. Each host has a network stack, a
# name and a /dev/shm of its own, and a veth cable to a switch that leads nowhere else. All of it
# lives in namespaces that end with this script, however it ends. Exits with 77 if it cannot be made.
# A job that cannot finalize MPI passes by making /run/passed.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
self=$(realpath "$0")
subnet=10.77.0

skip() {
  echo "Skipped: $1"
  exit 77
}

add_host() {
  local host=host$1 address=$subnet.$1
  ip netns add "$host" &&
    ip link add "to-$host" master switch up type veth peer name eth0 netns "$host" &&
    ip -n "$host" address add "$address/24" dev eth0 &&
    ip -n "$host" link set eth0 up &&
    ip -n "$host" link set lo up &&
    echo "$address $host" >>/run/hosts
}

add_switch() {
  mount -t tmpfs tmpfs /run &&
    printf '127.0.0.1 localhost\n%s head\n' $subnet.254 >/run/hosts &&
    mount --bind /run/hosts /etc/hosts &&
    hostname head &&
    ip link set lo up &&
    ip link add switch up type bridge &&
    ip address add $subnet.254/24 dev switch
}

case $1 in
  --log-in) # stands in for ssh
    exec ip netns exec "$2" unshare --uts --ipc \
      sh -c "hostname $2 && mount -t tmpfs tmpfs /dev/shm && ${*:3}"
    ;;
  --isolated)
    trap 'exit 1' INT TERM # the first process of a namespace has no default for these
    add_switch || skip "a network bridge cannot be made here"
    slots=() total=0
    for ranks in ${3//,/ }; do
      number=$((${#slots[@]} + 1)) total=$((total + ranks))
      add_host $number || skip "veth devices cannot be made here"
      slots+=("host$number:$ranks")
    done
    # The process numbers in here repeat, so Open MPI's files must not meet those of another run.
    export TMPDIR=/run OSTRAKA_TEST_HOSTS=$3
    "$2" --host "$(IFS=,; echo "${slots[*]}")" -n $total --bind-to none \
      --mca plm rsh --mca plm_rsh_agent "bash $self --log-in" --mca plm_rsh_no_tree_spawn 1 \
      --mca ras ^slurm --mca routed direct \
      --mca pml ob1 --mca btl self,vader,tcp --mca btl_tcp_if_include $subnet.0/24 "${@:4}" &
    while [[ -n $(jobs -r) ]]; do
      [[ -e /run/passed ]] && exit 0
      sleep 0.1
    done
    wait $!
    ;;
  *)
    [[ $("$1" --version 2>&1) =~ (Open\ MPI|OpenRTE)\)\ 4\. ]] || skip "$1 is not Open MPI 4"
    command -v ip >/dev/null || skip "there is no ip command; install iproute2"
    isolate=(unshare --net --uts --mount --pid --mount-proc --kill-child)
    ((EUID == 0)) || isolate+=(--map-root-user)
    "${isolate[@]}" true || skip "namespaces cannot be made here"
    exec "${isolate[@]}" bash "$self" --isolated "$@"
    ;;
esac
