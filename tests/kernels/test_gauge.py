import numpy as np

from protcontact.kernels.gauge import centred_norms, field_shares


def test_the_couplings_alone_move_the_mean_row_as_the_fields_did():
    random, length = np.random.default_rng(0), 80
    frequencies = random.dirichlet(np.full(21, 0.3), length).astype(np.float32)
    moved = random.standard_normal((length, 21)) + 3 * frequencies
    moved -= moved.mean(axis=1, keepdims=True)
    half = np.einsum("ia,jb->ijab", field_shares(moved, frequencies), frequencies)
    couplings = (half + half.transpose(1, 0, 3, 2)) * (1 - np.eye(length))[..., None, None]
    logits = np.einsum("ijab,jb->ia", couplings, frequencies)
    error = logits - logits.mean(axis=1, keepdims=True) - moved
    assert np.linalg.norm(error) < 0.03 * np.linalg.norm(moved)


def test_centred_norms():
    random = np.random.default_rng(0)
    blocks = random.normal(1, size=(3, 3, 21, 21)).astype(np.float32)
    frequencies, shares = random.random((2, 3, 21), np.float32)
    norms = centred_norms((blocks[i, i + 1 :] for i in range(3)), frequencies, shares)
    for i, j in (0, 1), (0, 2), (1, 2):
        block = (
            blocks[i, j] + np.outer(shares[i], frequencies[j]) + np.outer(frequencies[i], shares[j])
        )
        assert np.isclose(norms[i, j], np.linalg.norm((block - block.mean())[:20, :20]))
    assert np.array_equal(norms, norms.T)
