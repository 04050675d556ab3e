#!/bin/sh
# hosts.sh COMMAND... runs the command on the head of a cluster that exists only for it. Needs root.
#
# node1 to node3 each have their own network, name, monotonic clock and shared memory, and the disk
# ./local. All else is shared. `./remote NODE COMMAND` stands in for ssh.
set -eu
if [ $$ != 1 ]; then
  exec unshare --net --uts --mount --ipc --pid --mount-proc --fork --kill-child sh "$0" "$@"
fi

hostname head
ip link set lo up
ip link add cluster type bridge
ip address add 10.77.0.254/24 dev cluster
ip link set cluster up
printf '127.0.0.1 localhost\n10.77.0.254 head\n' >hosts
for n in 1 2 3; do echo "10.77.0.$n node$n" >>hosts; done
mount --bind hosts /etc/hosts
mkdir -p local

cat >remote <<END
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
read -r pid <"$PWD/\$1.pid"
shift
exec nsenter --target "\$pid" --net --uts --mount --ipc --time --wd \\
  env -i PATH="$PATH" HOME="$PWD" TMPDIR="$PWD/local" sh -c "\$*"
END
chmod +x remote

for n in 1 2 3; do
  rm -f "node$n.pid"
  unshare --net --uts --mount --ipc --time --monotonic $((n * 1000000)) --fork sh -ec "
    hostname node$n
    mount -t tmpfs disk local
    mount -t tmpfs memory /dev/shm
    mount -t sysfs devices /sys
    echo \$\$ >node$n.pid
    exec sleep infinity" &
  until [ -s "node$n.pid" ]; do kill -0 $! && sleep 0.01 || exit 1; done
  ip link add "port$n" master cluster up type veth peer name eth0 netns "$(cat "node$n.pid")"
  ./remote "node$n" "ip link set lo up && ip address add 10.77.0.$n/24 dev eth0 && ip link set eth0 up"
done
"$@"
