"""Run by test_cluster.py, in a network namespace: a sweep on two nodes, one of which is killed."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from ray.cluster_utils import Cluster

assert [name for _, name in socket.if_nameindex()] == ["lo"]
scratch, sweep = Path(sys.argv[1]), sys.argv[2:]
course = Path.cwd()

# The nodes have no course, no datasets, and each a temporary folder of its own.
os.chdir(scratch)
cluster, nodes = Cluster(), []
for name in ("head", "doomed"):
    (scratch / name).mkdir()
    os.environ["TMPDIR"] = str(scratch / name)
    nodes.append(cluster.add_node(num_cpus=1, include_dashboard=False, object_store_memory=10**8))
os.environ["TMPDIR"] = str(scratch)


def mlharbour(*arguments):
    command = [sys.executable, "-m", "mlharbour", *arguments, "--ray", cluster.address]
    return subprocess.Popen(command, cwd=course)


process = mlharbour(*sweep)
while not list((scratch / "doomed").rglob("*.checkpoint")):  # until it is in the middle of a run
    assert process.poll() is None
    time.sleep(0.01)
cluster.remove_node(nodes[1], allow_graceful=False)
assert process.wait() == 0
assert mlharbour("experiments", "tiny").wait() == 0
assert mlharbour("run", "tiny", "--model", "net.py:Net").wait() == 0
cluster.shutdown()
