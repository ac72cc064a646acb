"""The public Python API. Everything here is also an attribute of `vbe`."""

from vbe.attackers.neural.recipe import Recipe
from vbe.baselines.purifiers.bridge.training.recipe import PurifierRecipe
from vbe.baselines.writing import write_baseline
from vbe.boards.baselines import enter_baselines
from vbe.boards.benchmarks import (
    Benchmark,
    delete_benchmark,
    get_benchmark,
    list_benchmarks,
)
from vbe.boards.demo import run_demo
from vbe.boards.entries import enter_benchmark
from vbe.boards.freezing import freeze_privacy, freeze_purification
from vbe.boards.librispeech import freeze_librispeech
from vbe.boards.ranking import Board, Entry, get_board
from vbe.errors import InputError, ModelUnavailable, NotAllowed, VbeError
from vbe.evaluate import (
    evaluate_embeddings,
    evaluate_privacy,
    evaluate_purification,
    evaluate_purification_scores,
    evaluate_scores,
)
from vbe.metrics.intervals import Estimate
from vbe.metrics.plain import arr, disclosure, disclosure_from_ranks, eer
from vbe.metrics.row import Metric
from vbe.progress import Progress
from vbe.report.board import board_csv
from vbe.report.exports import export_run
from vbe.report.notebook import show_in_notebooks
from vbe.report.study_exports import export_study
from vbe.settings import Settings
from vbe.store.bundles import import_run, recompute_run
from vbe.store.records import Run, RunSummary
from vbe.store.runs import (
    Filing,
    delete_run,
    get_evidence,
    get_run,
    hide_run,
    list_runs,
    publish_run,
    rename_run,
)
from vbe.studies.anonymisers import study
from vbe.studies.challenge import evaluate_challenge, evaluate_voiceprivacy
from vbe.studies.compare import Comparison, compare_runs
from vbe.studies.protections import study_protections
from vbe.studies.purifiers import try_purifiers
from vbe.studies.systems import Sweep
from vbe.studies.table import Study, table_runs
from vbe.tracks.evidence import Evidence
from vbe.train import train_attacker, train_purifier

show_in_notebooks()

__all__ = [
    "Benchmark",
    "Board",
    "Comparison",
    "Entry",
    "Estimate",
    "Evidence",
    "Filing",
    "InputError",
    "Metric",
    "ModelUnavailable",
    "NotAllowed",
    "Progress",
    "PurifierRecipe",
    "Recipe",
    "Run",
    "RunSummary",
    "Settings",
    "Study",
    "Sweep",
    "VbeError",
    "arr",
    "board_csv",
    "compare_runs",
    "delete_benchmark",
    "delete_run",
    "disclosure",
    "disclosure_from_ranks",
    "eer",
    "enter_baselines",
    "enter_benchmark",
    "evaluate_challenge",
    "evaluate_embeddings",
    "evaluate_privacy",
    "evaluate_purification",
    "evaluate_purification_scores",
    "evaluate_scores",
    "evaluate_voiceprivacy",
    "export_run",
    "export_study",
    "freeze_librispeech",
    "freeze_privacy",
    "freeze_purification",
    "get_benchmark",
    "get_board",
    "get_evidence",
    "get_run",
    "hide_run",
    "import_run",
    "list_benchmarks",
    "list_runs",
    "publish_run",
    "recompute_run",
    "rename_run",
    "run_demo",
    "study",
    "study_protections",
    "table_runs",
    "train_attacker",
    "train_purifier",
    "try_purifiers",
    "write_baseline",
]
