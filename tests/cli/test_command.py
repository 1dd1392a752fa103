import io
import math
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from gemmi import ResidueKind, expand_one_letter_sequence

import protcontact as pc
from protcontact.cli import main
from protcontact.learning.sharing import one_thread
from protcontact.workflows.store import ResultStore

P53 = "MEEPQSDPSVEPPLSQETFSDLWKLLPENNVLSPLPSQAMDD"


@pytest.fixture
def piece(ras):
    return pc.Alignment.from_sequences(row[:40] for row in ras.sequences[:200])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, piece):
    """Work in a folder with an alignment, its query, a contact map and a structure."""
    monkeypatch.chdir(tmp_path)
    piece.write("t.aln")
    (tmp_path / "t.fasta").write_text(f">t\n{piece.query}\n")
    (tmp_path / "two.fasta").write_text(f">z\n{P53}\n>a\n{piece.query}\n")
    (tmp_path / "bad.a3m").write_text(">q\nACDE\n>short\nACD\n")
    pc.ContactMap(piece.mutual_information() / 4, piece.query).write("t.rr")

    atom = "ATOM      1  CA  {} A{:4}    {:8.3f}{:8.3f}   0.000  1.00  0.00           C\n"
    names = expand_one_letter_sequence(piece.query, ResidueKind.AA)
    circle = (
        atom.format(name, k, 16 * math.cos(k / 4.2), 16 * math.sin(k / 4.2))
        for k, name in enumerate(names, 1)
    )
    (tmp_path / "t.pdb").write_text("".join(circle))


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        try:
            found = main(line.split())
        except SystemExit as exit:
            found = exit.code
        output = capsys.readouterr()
        assert found == status, output.err
        return output

    return run


def test_help_loads_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "protcontact", "contacts", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--store" in done.stdout
    assert not {"numpy", "torch", "attrs"} & set(done.stderr.split())


def test_contacts_are_those_of_the_library(run, piece):
    model = pc.ContactModel.pretrained()
    expected = model.predict(piece)
    printed = pc.ContactMap.read(io.StringIO(run("contacts t.aln").out))
    assert printed.top(20) == expected.top(20)
    model.save("mine.safetensors")
    run("contacts t.aln -o t.npz --model mine.safetensors")
    np.testing.assert_array_equal(pc.ContactMap.read("t.npz").distances, expected.distances)


def test_deepmetapsicovs_command_line(run, tmp_path):
    assert "-m is not needed" in run("contacts -i t.fasta -a t.aln -m t.mtx -o t.out").err
    lines = (tmp_path / "t.out").read_text().splitlines()
    assert (lines[0].split()[:4], len(lines)) == (["1", "3", "0", "8"], 39 * 38 // 2)


def test_a_warning_is_one_line(run):
    (line,) = run("contacts t.fasta -o t.con").err.splitlines()
    assert line.startswith("protcontact: warning: the alignment is too shallow")


def test_many_targets_go_on_past_a_bad_one_and_resume(run, tmp_path):
    assert "bad: bad.a3m, line 4" in run("contacts t.aln bad.a3m --store all.h5", 1).err
    assert "0 predicted, 1 already stored" in run("contacts t.aln --store all.h5 -o out").err
    run("convert all.h5 again")
    run("convert all.h5 one.rr --target t")
    texts = {(tmp_path / name).read_text() for name in ("out/t.rr", "again/t.rr", "one.rr")}
    with one_thread():
        assert texts == {run("contacts t.aln").out}
    run("plot all.h5 --target t --distances --native t.pdb -o t.svg")
    assert "<svg" in (tmp_path / "t.svg").read_text()


def test_morfs_are_those_of_the_library(run):
    pc.MoRFPredictor.pretrained().write("two.fasta", expected := io.StringIO())
    assert run("morf two.fasta").out == expected.getvalue()
    with one_thread():
        assert run("morf two.fasta --store first.h5 -o -").out == run("morf two.fasta").out
    assert run("morf two.fasta --store all.h5 --workers 1").out == ""
    assert list(ResultStore("all.h5")) == ["a", "z"]
    assert run("convert all.h5 --format caid --target z").out.startswith(">z\n1\tM\t")


def test_couplings(run, piece):
    run("couplings t.aln --method mean_field -o t.npz")
    expected = pc.couplings.mean_field(piece).matrix
    np.testing.assert_array_equal(pc.ContactMap.read("t.npz").matrix, expected)


def test_search(run, ras, tmp_path):
    records = (f">h{k}\n{row.replace('-', '')}\n" for k, row in enumerate(ras.sequences[:30]))
    (tmp_path / "db.fasta").write_text("".join(records))
    one = pc.Alignment.read(io.StringIO(run("search t.fasta db.fasta --rounds 1").out))
    assert one.depth > 5
    assert "no homologue of 'z'" in run("search two.fasta db.fasta --rounds 1 -o found").err
    assert pc.Alignment.read("found/a.a3m") == one
    assert run("contacts t.fasta -d db.fasta --max-pairs 5").out.count(" 0 8 ") == 5


def test_a_cancelled_search_leaves_no_program_and_no_file(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    (program := tmp_path / "mmseqs").write_text('#!/bin/sh\necho $$ > "$MARK"\nexec sleep 600\n')
    program.chmod(0o755)
    mark, path = tmp_path / "mark", f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    command = subprocess.Popen(
        [sys.executable, "-m", "protcontact", "search", "t.fasta", "two.fasta", "--method=mmseqs2"],
        env=os.environ | {"PATH": path, "TMPDIR": str(scratch), "MARK": str(mark)},
    )
    while command.poll() is None and not (mark.exists() and mark.read_text()):
        time.sleep(0.02)
    while psutil.Process(command.pid).status() != psutil.STATUS_SLEEPING:  # still starting it
        time.sleep(0.02)
    command.terminate()
    assert command.wait() == -signal.SIGTERM
    assert not psutil.pid_exists(int(mark.read_text()))
    assert not list(scratch.iterdir())


def test_a_folder_as_the_output_takes_each_record_as_a_target(run, tmp_path):
    run("contacts two.fasta -o out/ --max-pairs 3")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.rr", "z.rr"]


def test_evaluate(run, tmp_path):
    contacts = pc.ContactMap.read("t.rr")
    native = pc.Structure.read("t.pdb").contacts(contacts.sequence)
    expected = pc.precision(contacts, native, top="L")
    assert expected > 0
    assert run("evaluate t.rr t.pdb --top L").out.split()[-1] == f"{expected:.3f}"
    assert f"{expected:.3f}" in run("evaluate . . --pattern *.rr --top L --compare . -o s.tsv").out
    assert len((tmp_path / "s.tsv").read_text().splitlines()) == 2


def test_convert(run, piece):
    for line in "t.aln t.a3m.gz", "t.aln -o t.hhm", "t.rr t.npz", "t.pdb native.npz":
        run(f"convert {line}")
    assert pc.Alignment.read("t.a3m.gz") == piece
    assert pc.Profile.read("t.hhm").sequence == piece.query
    assert pc.ContactMap.read("t.npz").top(9) == pc.ContactMap.read("t.rr").top(9)
    assert pc.ContactMap.read("native.npz").matrix[0, 1] == 1


@pytest.mark.parametrize("what", ["t.rr --native t.pdb", "t.aln", "t.fasta --morf"])
def test_plot(run, tmp_path, what):
    run(f"plot {what} -o t.png")
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "required: COMMAND"),
        ("contacts t.aln --rmode 3", 2, "invalid choice"),
        ("contacts", 1, "give either"),
        ("contacts missing.a3m", 1, "missing.a3m: No such file"),
        ("contacts bad.a3m", 1, "line 4"),
        ("contacts t.aln --model best", 1, "choose from"),
        ("contacts t.aln --model t.rr", 1, "not a whole"),
        ("contacts t.aln -o no/t.rr", 1, "does not exist"),
        ("contacts t.aln bad.a3m", 1, "need --store"),
        ("contacts t.aln --workers 2", 1, "for many targets"),
        ("contacts -i two.fasta -a t.aln", 1, "42 residues, and t.aln 40"),
        ("contacts t.aln bad.a3m -o out --max-pairs best", 1, "such as 'L'"),
        ("contacts t.aln bad.a3m -o out --format npz --separation 6", 1, "does not apply"),
        ("contacts t.fasta -d missing.fasta --separation far", 1, "separation must be"),
        ("couplings bad.a3m --rmode 2", 1, "lists distances"),
        ("contacts t.aln -o link", 1, "is an input"),
        ("contacts -i t.fasta -a t.aln -o ./t.fasta", 1, "is an input"),
        ("contacts t.aln --store t.aln", 1, "result store"),
        ("morf two.fasta -o two.fasta", 1, "is an input"),
        ("morf two.fasta --store x.h5 -o x.h5", 1, "is an input"),
        ("morf . -o t.aln", 1, "is an input"),
        ("morf two.fasta --threshold 2", 1, "between 0 and 1"),
        ("couplings t.aln -o t.aln", 1, "is an input"),
        ("search t.fasta two.fasta -o two.fasta", 1, "is an input"),
        ("search two.fasta t.fasta", 1, "name a folder"),
        ("evaluate t.rr t.pdb -o t.pdb", 1, "is an input"),
        ("evaluate . . -o t.rr", 1, "is an input"),
        ("evaluate t.rr t.pdb --residues x", 1, "such as 8-18"),
        ("convert t.aln link --format a3m", 1, "is an input"),
        ("convert t.aln x.rr", 1, "holds no contacts"),
        ("convert t.aln --format caid", 1, "store of MoRF scores"),
        ("convert t.rr t.png", 1, "protcontact plot"),
        ("evaluate . t.pdb", 1, "a folder of natives"),
        ("search two.fasta t.fasta -o out --rounds 99", 1, "rounds must be"),
        ("plot t.rr --top 5 -o t.png", 1, "against a --native"),
        ("plot t.rr -o t.xyz", 1, "must end in"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(run, tmp_path, line, status, message):
    (tmp_path / "link").symlink_to("t.aln")
    before = {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    output = run(line, status)
    (error,) = output.err.splitlines()
    assert error.startswith("protcontact: error: ")
    assert message in error
    assert output.out == ""
    assert {path: path.read_bytes() for path in tmp_path.glob("[!.]*")} == before
