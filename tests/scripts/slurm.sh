#!/usr/bin/env bash
# Runs the Slurm script of docs/batch.md on two ranks of a private one-node Slurm, through its
# signal, the requeue and the resume. Then starts the command in ways that give MPI no ranks.
# Needs root, ./run build, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail
# In namespaces of their own, the daemons are out of the network's reach and end with the script.
[ $$ -eq 1 ] || exec unshare --net --pid --fork --kill-child --mount-proc "$0"
ip link set lo up
# Slurm resolves no address on a host that has only loopback.
ip link add wire type veth peer name other_end
ip address add 10.213.8.1/24 dev wire
for link in wire other_end; do ip link set $link up; done

cd "$(dirname "$0")/../.."
guide=$PWD/docs/batch.md
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
export PATH=$PWD/.venv/bin:$PATH SLURM_CONF=$work/slurm.conf
cd "$work"

cat >slurm.conf <<TEXT
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket,cred_expire=10
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2 RealMemory=2000
PartitionName=all Nodes=ALL Default=YES
TEXT
mkdir state spool
mungekey --create --keyfile munge.key
munged --force --key-file "$work/munge.key" --pid-file "$work/munge.pid" \
  --log-file "$work/munge.log" --seed-file "$work/munge.seed" --socket "$work/munge.socket"
slurmctld
slurmd

fail() {
  echo "$1" >&2
  tail -n 20 ./*.out slurmctld.log slurmd.log >&2
  exit 1
}
wait_for() {
  for _ in $(seq 600); do
    if eval "$1" >/dev/null 2>&1; then return; fi
    sleep 1
  done
  fail "Timed out waiting for: $1"
}
wait_for 'sinfo -h | grep idle'

# Slurm looks at time limits twice a minute, so the job must run for longer than that.
cat >job.toml <<'TEXT'
circuit = { model = "tilted_ising", lattice = "chain", size = 10, steps = 1500 }
observables = { zz = "Z4 Z5" }
options = { threshold = 1e-7, checkpoint = "checkpoints" }
TEXT
sed -n '/^#!\/bin\/bash/,/^```/p' "$guide" | grep -v '^```' >job.sh
job=$(sbatch --parsable --nodes=1 --ntasks-per-node=2 --output=job.out job.sh)
wait_for 'grep "zz: gate" job.out'
# This leaves less than the 900 seconds at which the script asks for its signal.
scontrol update JobId="$job" TimeLimit=15
wait_for "scontrol show job $job | grep Restarts=1 || test -e job.json"
grep -q "stopped after saving" job.out || fail "The job was not stopped by its signal."
wait_for "scontrol update JobId=$job TimeLimit=240 StartTime=now"
wait_for "scontrol show job $job | grep -E 'JobState=(COMPLETED|FAILED)'"
scontrol show job "$job" | grep -q JobState=COMPLETED || fail "The resumed job failed."

sed 's/, checkpoint = "checkpoints"//' job.toml >unbroken.toml
paulium run unbroken.toml 2>unbroken.out
python - <<'TEXT'
import json
job, unbroken = (json.load(open(f"{name}.json"))["results"]["zz"] for name in ("job", "unbroken"))
assert job["value"] == unbroken["value"] and job["stats"]["ranks"] == 2
assert job["stats"]["resumed_from_gate"] > 0
print(f"Resumed from gate {job['stats']['resumed_from_gate']:,} to the same value, {job['value']}.")
TEXT

if timeout 60 srun -n 2 --mpi=none paulium info >alone.out 2>&1; then
  fail "Tasks that MPI cannot join each ran the command."
fi
timeout 60 srun -n 2 --mpi=none sh -c 'paulium --version' >version.out || fail "No version."
echo 'paulium info; exit' | timeout 60 script -qec 'srun -n 2 --pty sh' /dev/null >pty.out ||
  fail "The shell of srun --pty failed."
grep -q 'ranks  *1' pty.out || fail "The command did not run in the terminal of srun --pty."
echo "Tasks without MPI are refused, and the command runs in a shell that srun started."
