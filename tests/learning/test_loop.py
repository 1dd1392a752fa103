import itertools

import attrs
import pytest
import torch

from protcontact.contacts.dmp.settings import ConstantSchedule
from protcontact.errors import ProtContactError
from protcontact.learning.loop import EarlyStopping, Task, train
from protcontact.learning.schedule import Schedule

SCHEDULE = Schedule(steps=100, learning_rate=0.05)


def regression(interrupt_at=None, scale=1.0):
    network = torch.nn.Sequential(torch.nn.Dropout(0.01), torch.nn.Linear(4, 4))
    for parameter in network.parameters():
        torch.nn.init.zeros_(parameter)
    calls = itertools.count()

    def loss(points):
        if next(calls) == interrupt_at:
            raise KeyboardInterrupt
        return scale * (network(points) - points.flip(1) - 1).square().mean()

    return Task(
        network=network,
        hidden=[network[1].weight],
        draw=lambda random: torch.tensor(random.normal(size=(32, 4))).float(),
        loss=loss,
        validate=dict,
        identity={},
    )


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    whole, resumed = regression(), regression(interrupt_at=71)
    history = train(whole, SCHEDULE, progress=False)
    with pytest.raises(KeyboardInterrupt):
        train(regression(interrupt_at=35), SCHEDULE, checkpoint=tmp_path / "run", progress=False)
    assert train(resumed, SCHEDULE, checkpoint=tmp_path / "run", progress=False) == history
    assert torch.equal(resumed.network[1].weight, whole.network[1].weight)
    assert history[-1]["loss"] < 0.1 * history[0]["loss"]


def test_a_step_accumulates_several_batches():
    task, drawn = regression(), []
    task = attrs.evolve(
        task, loss=lambda x, loss=task.loss: drawn.append(x[0, 0].item()) or loss(x)
    )
    history = train(attrs.evolve(task, accumulation=8), SCHEDULE, progress=False)
    assert len(set(drawn)) == 800 and history[-1]["step"] == 100
    single = train(regression(), SCHEDULE, progress=False)
    assert history[0]["loss"] == pytest.approx(single[0]["loss"], rel=0.2)


def test_early_stopping_keeps_the_best_weights(tmp_path):
    task, scores, biases = regression(), iter([1, 3, 2, 3, 9]), []

    def validate():
        biases.append(task.network[1].bias.clone())
        return {"score": next(scores)}

    task = attrs.evolve(task, validate=validate, early_stopping=EarlyStopping("score", 2))
    for _ in "first run", "its repeat":
        history = train(task, SCHEDULE, checkpoint=tmp_path / "run", progress=False)
        assert [row["score"] for row in history] == [1, 3, 2, 3]
        assert torch.equal(task.network[1].bias, biases[1])


def test_progress_goes_to_stderr_only_if_wanted(capsys):
    train(regression(), SCHEDULE, progress=False)
    assert capsys.readouterr() == ("", "")
    train(regression(), SCHEDULE)
    printed = capsys.readouterr()
    assert "100/100" in printed.err and not printed.out


def test_one_batch_without_a_finite_loss_does_not_end_the_run():
    task, calls = regression(), itertools.count()

    def loss(points):
        return task.loss(points) * (float("nan") if next(calls) == 20 else 1)

    history = train(attrs.evolve(task, loss=loss), SCHEDULE, progress=False)
    assert history[-1]["loss"] < 0.1 * history[0]["loss"] and history[2]["loss"] > 0


def test_divergence_is_an_error():
    with pytest.raises(ProtContactError, match="diverged"):
        train(regression(scale=float("nan")), SCHEDULE, progress=False)


def test_an_average_of_the_weights_evens_out_noise_and_resumes(tmp_path):
    def run(task, **options):
        train(task, schedule, progress=False, **options)
        return task.network[1].weight.detach()

    def averaged(**options):
        return attrs.evolve(regression(**options), averaged_steps=30)

    schedule = ConstantSchedule(steps=200, learning_rate=0.2)
    whole, truth = run(averaged()), torch.eye(4).flip(1)
    assert (whole - truth).norm() < 0.5 * (run(regression()) - truth).norm()
    with pytest.raises(KeyboardInterrupt):
        run(averaged(interrupt_at=150), checkpoint=tmp_path / "run")
    assert torch.equal(run(averaged(), checkpoint=tmp_path / "run"), whole)
