#!/usr/bin/env bash
# Run a study through a real one-node Slurm, and compare its tables with a local run's.
# Needs root, uv, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. The daemons
# listen on every address, so they get a network of their own, and they die with this script.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
study=$root/validation/small-study.yaml

if [ $# = 0 ]; then
    place=$(mktemp -d)
    trap 'rm -rf "$place"' EXIT
    chmod 755 "$place"
    UV_PROJECT_ENVIRONMENT=$place/env uv sync --quiet --project "$root" --no-dev --extra slurm
    unshare --net --uts --pid --fork --mount-proc --kill-child "$0" "$place"
    exit
fi

place=$1
cd "$place"
mkdir conf state spool munge cluster local
ip link set lo up
ip address add 127.0.0.2/8 dev lo # without a second address, names do not resolve
hostname localhost
cat >conf/slurm.conf <<CONF
ClusterName=trial
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$place/munge/socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
StateSaveLocation=$place/state
SlurmdSpoolDir=$place/spool
SlurmctldPidFile=$place/slurmctld.pid
SlurmdPidFile=$place/slurmd.pid
SlurmctldLogFile=$place/slurmctld.log
SlurmdLogFile=$place/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$place/jobs.txt
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=6000
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
mount --bind conf /etc/slurm # the executor's inner srun ignores SLURM_CONF
mungekey --create --keyfile munge/key
munged --force --key-file="$place/munge/key" --socket="$place/munge/socket" \
    --pid-file="$place/munge/pid" --log-file="$place/munge/log" --seed-file="$place/munge/seed"
slurmctld
slurmd
timeout 60 bash -c 'until sinfo --noheader | grep -q idle; do sleep 1; done'

(cd local && ../env/bin/cladebench run "$study" --cores 2 --quiet all)
# This Slurm keeps no accounts, so jobs are followed with squeue.
(cd cluster && ../env/bin/cladebench run "$study" --profile slurm --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 3)
diff -r local/results/small/tables cluster/results/small/tables
echo "Slurm completed $(grep -c JobState=COMPLETED jobs.txt) jobs; the tables equal a local run's."
