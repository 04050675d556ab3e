#!/bin/sh
# slurm.sh COMMAND... starts Slurm on the cluster of hosts.sh, and runs the command on its head.
set -eu
mkdir -p slurm/state
# MUNGE's socket has a fixed place, which each host here sees through the same folder.
mkdir -p /run/munge
for host in node1 node2 node3; do ./remote $host mount --bind "$PWD/slurm" /run/munge; done
mount --bind slurm /run/munge
mungekey --create --keyfile slurm/key
munged --force --key-file "$PWD/slurm/key" --pid-file "$PWD/slurm/munged.pid" \
  --log-file "$PWD/slurm/munged.log" --seed-file "$PWD/slurm/seed" 2>slurm/munged.err

export SLURM_CONF="$PWD/slurm/slurm.conf"
cat >"$SLURM_CONF" <<END
ClusterName=purlin
SlurmctldHost=head
SlurmUser=root
StateSaveLocation=$PWD/slurm/state
SlurmdSpoolDir=$PWD/local/slurmd
SlurmctldPidFile=$PWD/slurm/slurmctld.pid
SlurmdPidFile=$PWD/local/slurmd.pid
SlurmctldLogFile=$PWD/slurm/slurmctld.log
SlurmdLogFile=$PWD/slurm/%n.log
TmpFS=$PWD/local
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
NodeName=node[1-3] CPUs=2
PartitionName=all Nodes=ALL Default=YES
END
# No plug-in uses control groups, and with this version slurmd does not look for them.
echo CgroupPlugin=cgroup/v1 >slurm/cgroup.conf
slurmctld
for host in node1 node2 node3; do ./remote $host "SLURM_CONF=$SLURM_CONF slurmd"; done
until [ "$(sinfo --noheader --states idle --format %D)" = 3 ]; do sleep 0.2; done
"$@"
