"""Fast, typed prediction of residue contacts and MoRFs in proteins.

Public names are imported on first use, so that ``import protcontact`` loads no heavy library.
"""

import gc
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from protcontact.errors import (
    FormatError,
    InputError,
    LanguageModelError,
    MemoryLimitError,
    NotFittedError,
    OddLetterWarning,
    ProtContactError,
    SearchError,
    ShallowAlignmentWarning,
    UnknownChannelError,
)

if TYPE_CHECKING:
    from protcontact import couplings, metrics, search
    from protcontact.alignment import Alignment
    from protcontact.contact_map import ContactMap
    from protcontact.contacts.dmp.settings import DMPArchitecture, DMPTraining
    from protcontact.contacts.model import ContactModel
    from protcontact.contacts.settings import Architecture, Training
    from protcontact.features.local_structure.predictor import LocalStructurePredictor
    from protcontact.features.local_structure.settings import (
        LocalStructureArchitecture,
        LocalStructureTraining,
    )
    from protcontact.features.local_structure.value import LocalStructure
    from protcontact.features.stack import FeatureStack
    from protcontact.formats.proteins import read_proteins
    from protcontact.formats.table import Table
    from protcontact.metrics import precision
    from protcontact.morf.predictor import MoRFPredictor
    from protcontact.morf.regions import Region
    from protcontact.morf.settings import MoRFArchitecture, MoRFTraining
    from protcontact.profile import Profile
    from protcontact.structure import Structure
    from protcontact.workflows.batch import BatchReport, predict_batch
    from protcontact.workflows.batch_workers import WorkerError
    from protcontact.workflows.domains import Domain, Prediction, predict_contacts
    from protcontact.workflows.evaluation import EvaluationCase, EvaluationWarning, evaluate
    from protcontact.workflows.evaluation_folders import evaluate_folder
    from protcontact.workflows.evaluation_results import DomainScores, Evaluation
    from protcontact.workflows.store import ResultStore, UnknownTargetError

__version__ = "0.4.0"

__all__ = [
    "Alignment",
    "Architecture",
    "BatchReport",
    "ContactMap",
    "ContactModel",
    "DMPArchitecture",
    "DMPTraining",
    "Domain",
    "DomainScores",
    "Evaluation",
    "EvaluationCase",
    "EvaluationWarning",
    "FeatureStack",
    "FormatError",
    "InputError",
    "LanguageModelError",
    "LocalStructure",
    "LocalStructureArchitecture",
    "LocalStructurePredictor",
    "LocalStructureTraining",
    "MemoryLimitError",
    "MoRFArchitecture",
    "MoRFPredictor",
    "MoRFTraining",
    "NotFittedError",
    "OddLetterWarning",
    "Prediction",
    "Profile",
    "ProtContactError",
    "Region",
    "ResultStore",
    "SearchError",
    "ShallowAlignmentWarning",
    "Structure",
    "Table",
    "Training",
    "UnknownChannelError",
    "UnknownTargetError",
    "WorkerError",
    "couplings",
    "evaluate",
    "evaluate_folder",
    "metrics",
    "precision",
    "predict_batch",
    "predict_contacts",
    "read_proteins",
    "search",
]

_HOMES = {
    "Alignment": "alignment",
    "Architecture": "contacts.settings",
    "BatchReport": "workflows.batch",
    "ContactMap": "contact_map",
    "ContactModel": "contacts.model",
    "DMPArchitecture": "contacts.dmp.settings",
    "DMPTraining": "contacts.dmp.settings",
    "Domain": "workflows.domains",
    "DomainScores": "workflows.evaluation_results",
    "Evaluation": "workflows.evaluation_results",
    "EvaluationCase": "workflows.evaluation",
    "EvaluationWarning": "workflows.evaluation",
    "FeatureStack": "features.stack",
    "LocalStructure": "features.local_structure.value",
    "LocalStructureArchitecture": "features.local_structure.settings",
    "LocalStructurePredictor": "features.local_structure.predictor",
    "LocalStructureTraining": "features.local_structure.settings",
    "MoRFArchitecture": "morf.settings",
    "MoRFPredictor": "morf.predictor",
    "MoRFTraining": "morf.settings",
    "Prediction": "workflows.domains",
    "Profile": "profile",
    "Region": "morf.regions",
    "ResultStore": "workflows.store",
    "Structure": "structure",
    "Table": "formats.table",
    "Training": "contacts.settings",
    "UnknownTargetError": "workflows.store",
    "WorkerError": "workflows.batch_workers",
    "evaluate": "workflows.evaluation",
    "evaluate_folder": "workflows.evaluation_folders",
    "precision": "metrics",
    "predict_batch": "workflows.batch",
    "predict_contacts": "workflows.domains",
    "read_proteins": "formats.proteins",
}


def _load(module: str) -> object:
    """Import a module with the garbage collector paused: torch's objects are all there to stay."""
    if (name := f"protcontact.{module}") in sys.modules or not gc.isenabled():
        return import_module(name)
    gc.disable()
    try:
        return import_module(name)
    finally:
        if not gc.get_freeze_count():
            # This pair files the new objects as old, which spares two passes over them.
            gc.freeze()
            gc.unfreeze()
        gc.enable()


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("couplings", "metrics", "search"):
            return _load(name)
        if name not in _HOMES:
            raise AttributeError(f"module 'protcontact' has no attribute {name!r}")
        return getattr(_load(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
