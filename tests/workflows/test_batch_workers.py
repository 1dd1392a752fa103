import importlib
import multiprocessing
import os
import pickle
import signal
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import protcontact as pc
from protcontact.cli import main
from protcontact.workflows.batch import predict_batch
from protcontact.workflows.batch_workers import WorkerError
from protcontact.workflows.store import ResultStore

FORK = multiprocessing.get_context("fork")
P53 = "MEEPQSDPSVEPPLSQETFSDLWKLLPENNVLSPLPSQAMDD"
PROTEINS = {f"p{length}": P53[:length] for length in range(20, 40)}


@pytest.fixture
def fragile(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    model = importlib.import_module("fragile").Fragile.pretrained(device="cpu")
    model.folder = tmp_path
    return model


def survives_deaths(model, executor, folder):
    inputs = [*PROTEINS.items()]
    inputs[5:5], inputs[12:12] = [("once", "KILLFIRST")], [("always", "KILLALWAYS")]
    report = predict_batch(model, inputs, folder / "all.h5", executor=executor, progress=False)
    assert list(report.failures) == list(report.store.failures) == ["always"]
    assert "its worker died" in report.failures["always"]
    assert set(report.store) == {*PROTEINS, "once"}
    plain = pc.MoRFPredictor.pretrained(device="cpu")
    for name, sequence in PROTEINS.items():
        np.testing.assert_allclose(report.store[name], plain.predict(sequence), atol=1e-6)
    loads = (folder / "loads").read_text().split()
    assert len(loads) == len(set(loads)) >= 2


def test_a_process_pool_survives_deaths_and_loads_once_a_worker(fragile, tmp_path):
    with ProcessPoolExecutor(2, FORK) as pool:
        survives_deaths(fragile, pool, tmp_path)


def test_pools_that_the_batch_makes_are_replaced_and_shut_down(fragile, tmp_path):
    pools, lingering, others = [], [], set(multiprocessing.active_children())

    def die_slowly(*_):
        time.sleep(0.3)
        os._exit(1)

    def make():
        lingering.extend(set(multiprocessing.active_children()) - others)
        pools.append(ProcessPoolExecutor(2, FORK, signal.signal, (signal.SIGTERM, die_slowly)))
        return pools[-1]

    survives_deaths(fragile, make, tmp_path)
    assert len(pools) >= 3
    assert not lingering
    assert set(multiprocessing.active_children()) <= others
    with pytest.raises(RuntimeError, match="shutdown"):
        pools[-1].submit(abs, -1)


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_an_executor_that_is_shut_down_is_a_worker_error(kind, fragile, tmp_path):
    (pool := kind(1)).shutdown()
    with pytest.raises(WorkerError):
        predict_batch(fragile, PROTEINS, tmp_path / "all.h5", executor=pool)


def test_a_dask_cluster_survives_deaths_and_loads_once_a_worker(fragile, tmp_path):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            local_directory=str(tmp_path),
            scheduler_kwargs={"allowed_failures": 0, "dashboard": False},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        survives_deaths(fragile, client, tmp_path)
        (fasta := tmp_path / "p53.fasta").write_text(f">p53\n{P53}\n")
        options = ["--scheduler", cluster.scheduler_address, "--store", str(tmp_path / "p53.h5")]
        assert main(["morf", str(fasta), "--device", "cpu", *options]) == 0
        assert list(ResultStore(tmp_path / "p53.h5")) == ["p53"]
        assert not [name for name in cluster.scheduler.worker_plugins if "protcontact" in name]


def test_workers_that_cannot_start_stop_the_run_and_blame_no_target(fragile, tmp_path):
    with ProcessPoolExecutor(1, FORK, os._exit, (1,)) as pool, pytest.raises(WorkerError):
        predict_batch(fragile, PROTEINS, tmp_path / "all.h5", executor=pool)
    fragile.loads = False
    with ProcessPoolExecutor(1, FORK) as pool, pytest.raises(WorkerError, match="no such weights"):
        predict_batch(fragile, PROTEINS, tmp_path / "all.h5", executor=pool)
    assert not ResultStore(tmp_path / "all.h5").failures


@pytest.mark.parametrize("make", [ThreadPoolExecutor, lambda n: ProcessPoolExecutor(n, FORK)])
def test_contacts_on_an_executor_differ_only_by_rounding(make, ras, tmp_path):
    model, targets = pc.ContactModel.pretrained(device="cpu"), [ras.columns(slice(30))] * 2
    single = model.predict(targets[0])
    with make(2) as pool:
        report = predict_batch(model, targets, tmp_path / "all.h5", executor=pool)
        assert pool.submit(abs, -1).result() == 1
    assert report.predicted == 2
    for contacts in report.store.values():
        np.testing.assert_allclose(contacts.matrix, single.matrix, atol=0.05)


@pytest.mark.parametrize("language", [None, "facebook/esm2_t6_8M_UR50D"])
def test_a_morf_predictor_serves_threads_and_is_sent_without_its_esm(language):
    model = pc.MoRFPredictor.pretrained()
    if language:
        pytest.importorskip("transformers")
        architecture = pc.MoRFArchitecture(folds=2, repeats=1, language_model=language, layers=[2])
        labels = [[0] * 10 + [1] * 5 + [0] * (len(each) - 15) for each in PROTEINS.values()]
        model = pc.MoRFPredictor(architecture).fit(
            list(PROTEINS.values())[:4], labels[:4], training=pc.MoRFTraining(steps=2)
        )
    singles = [model.predict(sequence) for sequence in PROTEINS.values()]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(model.predict, PROTEINS.values()))
    sent = pickle.dumps(model)
    assert len(sent) < 5e6
    for results in threaded, pickle.loads(sent).predict_many(PROTEINS.values()):
        assert all(map(np.array_equal, results, singles, strict=True))
