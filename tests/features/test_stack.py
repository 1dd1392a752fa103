import numpy as np
import pytest

import protcontact as pc


def test_channels_are_computed_once_and_on_demand(ras):
    stack = pc.FeatureStack.from_alignment(ras)
    assert "plm" in stack
    assert stack["mip"] is stack["mip"]
    assert np.array_equal(stack["mip"], ras.mutual_information(apc=True))
    assert repr(stack).endswith("computed=['mip'])")


def test_every_channel_is_finite_and_read_only(ras):
    stack = pc.FeatureStack.from_alignment(
        pc.Alignment.from_sequences([row[:12] for row in ras.sequences[:50]])
    )
    for channel in stack.values():
        assert len(channel) == 12 and channel.dtype == np.float32
        assert np.isfinite(channel).all() and not channel.flags.writeable


def test_separation_equals_the_original_channel(shared):
    stack = pc.FeatureStack.from_alignment(pc.Alignment.read(shared / "reference" / "3e7u.aln"))
    assert np.allclose(stack["separation"], np.load(shared / "reference/3e7u.npz")["channels"][58])


def test_an_unknown_name_lists_the_known_ones(ras):
    stack = pc.FeatureStack.from_alignment(ras)
    with pytest.raises(pc.ProtContactError, match="entropy"):
        stack["entropie"]
    assert stack.get("entropie") is None
