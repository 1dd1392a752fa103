"""The manual's snippets run, and its names, options and links exist."""

import ast
import inspect
import re
import shlex
from pathlib import Path

import gemmi
import pytest
from matplotlib import pyplot

import protcontact as pc
from protcontact import cli

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (pc, pc.couplings, pc.metrics, pc.search)
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
}


def blocks(page):
    """Return the language and the text of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def run_command(line):
    program, *arguments = shlex.split(line, comments=True)
    if program == "protcontact":
        try:
            status = cli.main(arguments)
        except SystemExit as stop:
            status = stop.code
        assert status == 0, line
    elif program == "curl":
        assert Path(Path(arguments[-1]).name).exists(), "the test must supply this download"
    else:  # the installs and the checks, which cannot run within a test
        assert line in (ROOT / ".ci" / "run").read_text("utf-8").splitlines()


def run_page(page, capsys):
    """Run the blocks, and return their variables. A text block is what the one before prints."""
    variables, printed = {}, ""
    for language, text in blocks(page):
        if language == "text":
            assert printed == text
        elif language == "python":
            exec(text, variables)
        else:
            assert language == "sh"
            for line in filter(None, text.splitlines()):
                run_command(line)
        printed = capsys.readouterr().out
    return variables


def write_hairpin(path, sequence):
    """Write a made-up chain, since the tests download no structure."""
    with Path(path).open("w") as file:
        for k, name in enumerate(gemmi.expand_one_letter_sequence(sequence, gemmi.ResidueKind.AA)):
            x, y = 3.8 * min(k, len(sequence) - 1 - k), 3.8 * (2 * k >= len(sequence))
            print(f"ATOM  {k + 1:5}  CA  {name} A{k + 1:4}    {x:8.3f}{y:8.3f}   0.000", file=file)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """Work in a folder that has the examples, as a clone does."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


def test_the_readme_runs(clone, ras, capsys):
    run_page(ROOT / "README.md", capsys)
    assert pc.ContactMap.read("ras.rr").sequence == ras.query
    assert Path("ras.png").read_bytes().startswith(b"\x89PNG")


def test_the_tutorial_runs_and_finds_the_helix_that_binds_mdm2(clone, ras, capsys):
    write_hairpin("5P21.pdb", f"MTEY{ras.query}H")
    variables = run_page(ROOT / "docs" / "tutorial.md", capsys)
    start, stop, score = variables["predictor"].regions(variables["scores"])[0]
    assert "FSDLWKL" in variables["p53"][start:stop]
    assert score == pytest.approx(0.13, abs=0.02)
    assert all(Path(name).stat().st_size for name in ("ras.rr", "ras.png", "p53.png", "morfs.tsv"))


def test_our_side_of_each_table_for_people_moving_runs(clone, ras):
    target = ras.columns(slice(0, 48)).subsample(100)
    for name in "target.aln", "target.a3m":
        target.write(name)
    pc.Alignment.from_sequences([target.query]).write("target.fasta")
    target.write("uniref90.fasta.gz")
    Path("target.mtx").touch()
    write_hairpin("native.pdb", target.query)

    page = (ROOT / "docs" / "moving.md").read_text("utf-8")
    variables = {"pc": pc}
    for code in re.findall(r"\| `([^`]+)` \|$", page, re.MULTILINE):
        if code.startswith("protcontact "):
            run_command(code)
        else:
            exec(code, variables)
    for name in "target.con", "target.mat", "copy.rr":
        assert pc.ContactMap.read(name).length == target.length


@every_page
def test_snippets_use_names_and_options_that_exist(page):
    for language, text in blocks(page):
        if language == "sh":
            for line in re.findall(r"^protcontact (\w.*)", text, re.MULTILINE):
                cli._parser().parse_args(shlex.split(line, comments=True))
            for script in re.findall(r"python (\S+\.py)", text):
                assert (ROOT / script).is_file()
        elif language == "python":
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.Call) and re.fullmatch(
                    r"pc[.\w]+", name := ast.unparse(node.func)
                ):
                    options = {keyword.arg: None for keyword in node.keywords}
                    inspect.signature(eval(name, {"pc": pc})).bind(*node.args, **options)


def test_the_readme_links_to_files_that_exist():
    """Sphinx checks the links of the other pages."""
    links = re.findall(r'(?:\]\(|src=")(?!http)([^)"#]+)', PAGES[0].read_text("utf-8"))
    assert links
    assert [link for link in links if not (ROOT / link).exists()] == []


def test_the_reference_covers_every_public_name():
    pages = "".join(page.read_text("utf-8") for page in (ROOT / "docs" / "api").glob("*.rst"))
    listed = set(re.findall(r"^\.\. auto\w+:: (\S+)", pages, re.MULTILINE))
    assert set(PUBLIC) - listed == set()


def test_every_public_name_method_and_property_has_an_example():
    documented = {name: each for name, each in PUBLIC.items() if callable(each)}
    for name, each in PUBLIC.items():
        for owner in getattr(each, "__mro__", ()):
            for member, value in vars(owner).items():
                is_ours = owner.__module__.startswith("protcontact") and member[0] != "_"
                if is_ours and (
                    inspect.isfunction(value) or type(value) in (property, classmethod)
                ):
                    documented[f"{name}.{member}"] = getattr(each, member)
    assert "protcontact.Alignment.read" in documented
    assert [name for name, each in documented.items() if ">>>" not in (each.__doc__ or "")] == []
