#!/usr/bin/env bash
# Runs a job over TCP between two network namespaces on this machine, two ranks in each, and
# checks it against one process. Needs root, iproute2, Open MPI and ./run build.
set -euo pipefail
cd "$(dirname "$0")/../.."
export PATH=$PWD/.venv/bin:$PATH OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
work=$(mktemp -d)
space=paulium-$$
network=10.213.7
trap 'ip netns del $space-1; ip netns del $space-2; rm -rf "$work"' EXIT

for host in 1 2; do ip netns add $space-$host; done
ip link add wire netns $space-1 type veth peer name wire netns $space-2
for host in 1 2; do
  ip -n $space-$host address add $network.$host/24 dev wire
  ip -n $space-$host link set wire up
  ip -n $space-$host link set lo up
done

# Stands in for ssh: enters the namespace of an address, under a host name of its own.
cat >"$work/enter" <<TEXT
#!/bin/sh
host=\${1##*.}
shift
exec ip netns exec $space-\$host unshare --uts sh -c "hostname host\$host; \$*"
TEXT
chmod +x "$work/enter"
cat >"$work/job.toml" <<'TEXT'
circuit = { model = "tilted_ising", lattice = "square", size = 12, steps = 18 }
observables = { zz = "Z77 Z78" }
options = { threshold = 1e-6 }
TEXT

paulium run "$work/job.toml" --json >"$work/alone"
"$work/enter" $network.1 timeout 300 mpiexec -n 4 --host $network.1:2,$network.2:2 --bind-to none \
  --mca plm_rsh_agent "$work/enter" --mca pml ob1 --mca btl self,vader,tcp \
  --mca btl_tcp_if_include wire --mca oob_tcp_if_include wire --mca mpi_yield_when_idle 1 \
  "$(command -v paulium)" run "$work/job.toml" --json >"$work/spread"
python - "$work" "$(ip netns exec $space-2 cat /sys/class/net/wire/statistics/rx_bytes)" <<'TEXT'
import json, sys
alone, spread = (json.load(open(f"{sys.argv[1]}/{name}"))["results"]["zz"] for name in ("alone", "spread"))
assert spread["value"] == alone["value"] and spread["stats"]["ranks"] == 4
assert int(sys.argv[2]) > spread["stats"]["bytes_sent"] / 10
print(f"Same value, {spread['value']}; {int(sys.argv[2]):,} bytes crossed the wire one way.")
TEXT
