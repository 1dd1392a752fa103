"""What a new process loads, and what it leaves as it was. benchmarks/startup.py has the times."""

import subprocess
import sys

import pytest

# Each takes from 20 ms to a second to import.
SLOW = {"dask", "gemmi", "matplotlib", "sklearn", "sympy", "torch._dynamo", "transformers"}
ROWS = ["MKVLAAGW", "SRILGTEF", "TEFIDAQY", "AQYCNGHW", "GHWMPMKV"]


def printed(script, folder):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True, text=True).stdout


def test_the_package_imports_only_itself(tmp_path):
    loaded = printed("import sys, protcontact; print(*sys.modules)", tmp_path).split()
    assert not {"numpy", "attrs", "protcontact.alignment"} & set(loaded)


@pytest.mark.parametrize(
    ("line", "unneeded"),
    [
        ("contacts rows.fasta -o out.rr", {"h5py", "pyhmmer"}),
        ("morf query.fasta -o out.tsv", {"h5py", "pyhmmer"}),
        ("couplings rows.fasta --method mean_field -o out.rr", {"torch", "h5py", "pyhmmer"}),
        ("search query.fasta rows.fasta -o out.a3m", {"torch"}),
        ("convert rows.fasta -o out.a3m", {"torch", "pyhmmer"}),
    ],
)
def test_a_command_loads_only_what_it_needs(line, unneeded, tmp_path):
    (tmp_path / "rows.fasta").write_text("".join(f">{row}\n{row}\n" for row in ROWS))
    (tmp_path / "query.fasta").write_text(f">query\n{ROWS[0]}\n")
    script = f"from protcontact.cli import main; assert main({line.split()}) == 0"
    loaded = printed(f"{script}; import sys; print(*sys.modules)", tmp_path).split()
    assert not (SLOW | unneeded) & set(loaded)


def test_imports_leave_the_garbage_collector_as_it_was(tmp_path):
    script = """
import gc, protcontact as pc
pc.Alignment
assert gc.isenabled()
gc.freeze()
pc.ContactMap
assert gc.get_freeze_count() > 1000
gc.disable()
pc.Profile
print(gc.isenabled())
"""
    assert printed(script, tmp_path) == "False\n"
