import gzip
import io
import lzma

import gemmi
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from protcontact.errors import FormatError, InputError, ProtContactError
from protcontact.structure import Structure

PROTEIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
UNRELATED = "TTCCPSIVARSNFNVCRLPGTPEAICATYTGCIIIPGATCPGDYAN"


def atom(residue, number, x, *, name="CA", chain="A", code=" ", record="ATOM"):
    return (
        f"{record:6}    1  {name:3} {residue:>3} {chain}{number:4}{code}   "
        f"{x:8.3f}   0.000   0.000  1.00  0.00           {name[0]}\n"
    )


def trace(sequence, numbers=None, *, places=None, chain="A"):
    """Return a straight chain whose residues lie 3.8 angstroms times their places along x."""
    numbers = numbers or range(1, len(sequence) + 1)
    return "".join(
        atom(
            gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA), number, 3.8 * place, chain=chain
        )
        for letter, number, place in zip(sequence, numbers, places or numbers, strict=True)
    )


def read(text, chain=None):
    return Structure.read(io.StringIO(text), chain)


def places_along(structure, sequence):
    """Return the place of each residue of `sequence` in a straight chain, 0 where it has none."""
    return np.nan_to_num(structure.coordinates_along(sequence)[:, 0] / 3.8).round().tolist()


def as_mmcif(text):
    structure = gemmi.read_pdb_string(text)
    structure.setup_entities()
    return structure.make_mmcif_document().as_string()


def test_unobserved_residues_are_unknown():
    from_arrays = Structure("ACFG", [[3.8 * place, 0, 0] for place in (1, 2, 5, 6)])
    for structure in (read(trace("ACFG", [1, 2, 5, 6])), from_arrays):
        matrix = structure.contacts("ACDEFG").matrix
        assert np.isnan(matrix).all(axis=1).tolist() == [False, False, True, True, False, False]
        assert (matrix[0, 1], matrix[1, 4]) == (1, 0)


def test_other_numbering():
    structure = read(trace("ACDE", range(151, 155)))
    assert places_along(structure, "MKACDE") == [0, 0, 151, 152, 153, 154]


def test_insertion_codes_keep_the_order_of_the_file():
    text = atom("ASN", 52, 0) + atom("ILE", 52, 3.8, code="A") + atom("GLY", 53, 7.6)
    assert read(text).sequence == "NIG"


def test_c_beta_with_c_alpha_for_glycine_or_in_its_absence():
    text = atom("ALA", 1, 0) + atom("ALA", 1, 1, name="CB") + atom("GLY", 2, 4) + atom("TRP", 3, 9)
    structure = read(text + atom("SER", 4, 12, name="N"))
    np.testing.assert_array_equal(structure.coordinates[:, 0], [1, 4, 9, np.nan])
    np.testing.assert_array_equal(structure.contacts().matrix[0], [1, 1, 0, np.nan])


def test_modified_residues_count_and_ligands_do_not():
    text = atom("MSE", 1, 0, record="HETATM") + atom("HIE", 2, 3.8) + atom("ALA", 3, 7.6) + "TER\n"
    ligands = (
        atom(name, 90 + n, 9, record="HETATM") for n, name in enumerate(["GLU", "CA", "HOH"])
    )
    assert read(text + "".join(ligands)).sequence == "MHA"
    assert read(trace("AC") + "TER\n" + trace("FG", [5, 6]) + "TER\n").sequence == "ACFG"


@pytest.mark.parametrize("renumbered", [False, True])
@pytest.mark.parametrize("places", [[1, 2, 3, 6, 7, 8], [1, 2, 5, 6, 7, 8]])
def test_a_residue_that_fits_either_side_of_a_gap(places, renumbered):
    numbers = None if renumbered else [place + 10 for place in places]
    structure = read(trace("WCGHYF", numbers, places=places))
    assert places_along(structure, "WCGAGHYF") == [n * (n in places) for n in range(1, 9)]


def test_numbering_picks_the_copy_of_a_repeat():
    assert places_along(read(trace("ACDE", range(5, 9))), "ACDE" * 3)[3:9] == [0, 5, 6, 7, 8, 0]


def test_tags_mutations_domains_and_fusions():
    whole = list(range(1, 77))
    tagged = read(trace("GSHHHHHH" + PROTEIN + "LEHHHHHH", range(-7, 85)))
    assert places_along(tagged, "DYKDDDDK" + PROTEIN) == [0] * 8 + whole
    assert places_along(tagged, PROTEIN[20:50]) == whole[20:50]
    assert places_along(tagged, f"A{PROTEIN[1:30]}WW{PROTEIN[32:-1]}A") == whole
    fused = read(trace(PROTEIN[:40] + UNRELATED + PROTEIN[44:]))
    found = places_along(fused, PROTEIN)
    assert (found[:40], found[44:]) == (whole[:40], list(range(87, 119)))


def test_an_unrelated_chain_is_an_error_with_the_identity():
    tag = "MGSSHHHHHHSSGLVPRGSH"
    for shared_part in ("", tag):
        with pytest.raises(InputError, match=r"identity is \d+%"):
            read(trace(shared_part + UNRELATED)).contacts(shared_part + PROTEIN)


def test_a_homologue_needs_a_lower_identity():
    homologue = "".join(letter if index % 5 < 3 else "W" for index, letter in enumerate(PROTEIN))
    with pytest.raises(InputError, match="identity is 61%"):
        read(trace(homologue)).contacts(PROTEIN)
    assert np.isfinite(read(trace(homologue)).contacts(PROTEIN, min_identity=0.5).matrix).all()


def test_choosing_a_chain():
    dimer = trace(PROTEIN) + trace(PROTEIN[3:70], range(104, 171), chain="B")
    assert read(dimer).sequence == PROTEIN
    assert read(dimer, "B").length == 67
    with pytest.raises(InputError, match=r"'A' \(76 residues\), 'B' .*, 'C' \(46 residues\)"):
        read(dimer + trace(UNRELATED, chain="C"))
    with pytest.raises(InputError, match="no protein chain 'Z', only 'A'"):
        read(dimer, "Z")


@pytest.mark.parametrize("text", [trace("ACDE"), as_mmcif(trace("ACDE"))], ids=["pdb", "mmcif"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_however_it_is_saved(tmp_path, text, newline):
    content = text.rstrip().replace("\n", newline).encode("utf-8-sig")
    (path := tmp_path / "native").write_bytes(gzip.compress(content))
    assert places_along(Structure.read(path), "ACDE") == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("<!DOCTYPE html>\n<html></html>", "starts with '<!DOCTYPE html>'"),
        (atom("HOH", 1, 0, name="O", record="HETATM"), "no protein chain"),
        (trace("ACD")[:-40], "line 3: not a readable"),
        (as_mmcif(trace("ACD"))[:-12], r"line \d+: not a readable"),
    ],
)
def test_unreadable_files(text, cause):
    with pytest.raises(FormatError, match=cause):
        read(text)


def test_arrays_are_checked_and_copied():
    coordinates = np.zeros((2, 3), np.float32)
    structure = Structure("AC", coordinates)
    coordinates[0] = 1
    assert not structure.coordinates.any()
    assert not structure.coordinates.flags.writeable
    with pytest.raises(InputError, match=r"coordinates must have shape \(3, 3\)"):
        Structure("ACD", coordinates)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.booleans(), st.integers(0, 900), st.integers(0, 90), st.binary(max_size=4))
def test_damaged_files_read_or_raise_our_error(mmcif, start, cut, noise):
    text = (as_mmcif(trace("ACDEFGHIKL")) if mmcif else trace("ACDEFGHIKL")).encode()
    try:
        structure = Structure.read(io.BytesIO(text[:start] + noise + text[start + cut :]))
    except ProtContactError as error:
        assert "<stream>" in str(error)
    else:
        assert structure.contacts().length == structure.length


@pytest.mark.parametrize("test_set", ["casp13", "casp14", "psicov"])
def test_natives_map_as_they_are_numbered(shared, test_set):
    paths = sorted((shared / "data/contacts" / test_set).glob("*.pdb.gz"))
    assert len(paths) > 30
    for path in paths:
        with lzma.open(str(path).replace(".pdb.gz", ".aln.xz"), "rt") as rows:
            target = rows.readline().strip()
        native = Structure.read(path)
        expected = np.full((len(target), 3), np.nan, np.float32)
        expected[native.numbers - 1] = native.coordinates
        renumbered = Structure(native.sequence, native.coordinates, bonded=native.bonded)
        for structure in (native, renumbered):
            np.testing.assert_array_equal(structure.coordinates_along(target), expected, str(path))
