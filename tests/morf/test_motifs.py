import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d

from protcontact.morf.motifs import MotifCommittee


def test_a_vote_in_blocks_equals_the_chosen_members_on_the_whole_protein():
    generator = torch.Generator().manual_seed(0)
    committee = MotifCommittee(6, 3, 8, generator)
    channels = torch.randn(700, 6, generator=generator)
    whole = committee(channels.expand(3, 1, -1, -1))[::2, 0, :, 0].mean(0).detach().numpy()
    vote = committee.vote(channels, torch.tensor([True, False, True]))
    assert np.allclose(vote, gaussian_filter1d(whole, 2, mode="nearest"), atol=1e-6)
