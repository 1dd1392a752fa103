import subprocess
import sys
from pathlib import Path

import pytest

from protcontact.memory import room_in_cgroups

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")

NONE = 9223372036854771712


def version_2(limit, used, cached=0):
    counts = f"anon 1\nfile 999\nactive_file {cached}\ninactive_file {cached}\n"
    return {"memory.max": limit, "memory.current": used, "memory.stat": counts}


def version_1(limit, used, cached=0):
    counts = f"inactive_file 999\ntotal_active_file {cached}\ntotal_inactive_file {cached}\n"
    return {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": used, "memory.stat": counts}


@pytest.mark.parametrize(
    ("membership", "root", "kind", "groups", "room"),
    [
        pytest.param("0::/", "/", "cgroup2", {"": version_2(900, 500, 100)}, 600, id="container"),
        pytest.param("0::/user", "/", "cgroup2", {"user": version_2("max", 5)}, None, id="none"),
        pytest.param(
            "0::/job_7/step_0/task_0",
            "/",
            "cgroup2",
            {
                "job_7": version_2(900, 800),
                "job_7/step_0": version_2(900, 300),
                "job_7/step_0/task_0": version_2("max", 300),
                "job_8": version_2(10, 10),
            },
            100,
            id="Slurm, beside another step",
        ),
        pytest.param(
            "5:cpu,cpuacct:/\n4:memory:/slurm/job_7/task_0\n0::/",
            "/",
            "cgroup",
            {"slurm/job_7": version_1(900, 500, 50), "slurm/job_7/task_0": version_1(NONE, 500)},
            500,
            id="Slurm, version 1",
        ),
        pytest.param(
            "4:memory:/docker/abc/inner",
            "/docker/abc",
            "cgroup",
            {"": version_1(900, 500), "inner": version_1(700, 500)},
            200,
            id="container, version 1",
        ),
    ],
)
def test_the_tightest_cgroup_counts(tmp_path, membership, root, kind, groups, room):
    (tmp_path / "cgroup").write_text(membership + "\n")
    (tmp_path / "mountinfo").write_text(
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        f"40 22 0:36 {root} {tmp_path}/groups rw shared:9 - {kind} cgroup rw,memory\n"
    )
    for group, files in groups.items():
        (folder := tmp_path / "groups" / group).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_text(f"{content}".strip() + "\n")
    assert min(room_in_cgroups(tmp_path), default=None) == room


def test_a_system_without_cgroups_has_no_limit(tmp_path):
    assert not list(room_in_cgroups(tmp_path))


def test_every_call_refuses_an_absurd_job_under_a_cap():
    script = Path(__file__).resolve().parents[1] / "benchmarks" / "limits.py"
    done = subprocess.run([sys.executable, script, "--refusals"], capture_output=True, text=True)
    outcomes = done.stdout.splitlines()
    assert [line for line in outcomes if not line.endswith(": refused")] == []
    assert len(outcomes) > 30 and done.returncode == 0, done.stderr
