"""python -m benchmarks --data ../shared/data [--only ecapa,f0] [--modes native avx2]

Modules here take part through a list `CASES` or a table `TARGETS`. The exit status is 1 on a miss.
"""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

import benchmarks
from benchmarks import targets
from benchmarks.doors import DOORS
from benchmarks.harness import Case, Workspace, measure
from benchmarks.modes import MODES, mode
from benchmarks.report import HEADER, describe_machine, format_row
from benchmarks.speech import KINDS, build_speech
from vbe.features.registry import FEATURES
from vbe.metrics.definitions import UTILITY_OPTIONS


def all_work() -> tuple[dict[str, Case], dict[str, targets.Target]]:
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
    modules = [importlib.import_module(f"benchmarks.{name}") for name in names]
    cases = {case.name: case for module in modules for case in getattr(module, "CASES", [])}
    return cases, {name: one for module in modules for name, one in getattr(module, "TARGETS", {}).items()}


def run_cases(cases: list[Case], workspace: Workspace, kinds: list[str]) -> bool:
    print(f"\n{HEADER}", flush=True)
    most = max(case.terms(kind)[1] for case in cases for kind in kinds) * workspace.scale
    speech = build_speech(workspace.data / "eval", workspace.scratch / "speech", most)
    passed = True
    for case in cases:
        sets = {kind: speech.first(kind, case.terms(kind)[1] * workspace.scale) for kind in kinds}
        for row in measure(case, workspace, sets, speech.warm_up):
            print(format_row(row), flush=True)
            passed &= row.passed
    return passed


def run_targets(chosen: list[targets.Target], workspace: Workspace) -> bool:
    print(f"\n{targets.HEADER}", flush=True)
    passed = True
    for target in chosen:
        for result in target(workspace):
            print(result.row(), flush=True)
            passed &= result.passed
    return passed


def main() -> int:
    cases, aims = all_work()
    known = [*cases, *aims]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=benchmarks.__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder whose eval/ holds LibriSpeech")
    parser.add_argument("--only", default=",".join(known), help="default: %(default)s")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the amount of audio")
    parser.add_argument(
        "--modes", nargs="+", choices=MODES, default=["native", "vnni"], help="default: native vnni"
    )
    parser.add_argument("--keep", type=Path, help="a folder that keeps untimed preparations for the next run")
    parser.add_argument("--speech", nargs="+", choices=KINDS, default=KINDS, help="default: all kinds")
    parser.add_argument(
        "--models", nargs="+", choices=(*FEATURES, *UTILITY_OPTIONS), default=["dvector"], help="for audio"
    )
    parser.add_argument(
        "--doors", nargs="+", choices=DOORS, default=list(DOORS), help="for audio and works; default: all"
    )
    options = parser.parse_args()
    names = options.only.split(",")
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no case {unknown[0]}: choose from {', '.join(known)}")
    if not (options.data / "eval").is_dir():
        parser.error(f"{options.data} has no folder eval")

    passed = True
    with tempfile.TemporaryDirectory(prefix="vbe-benchmarks-") as scratch:
        (kept := (options.keep or Path(scratch)).absolute()).mkdir(parents=True, exist_ok=True)
        workspace = Workspace(
            options.data.absolute(), Path(scratch), kept, options.scale, options.models, options.doors
        )
        for one in options.modes:
            with mode(one):
                print(f"\n{describe_machine()}", flush=True)
                if chosen := [cases[name] for name in names if name in cases]:
                    passed &= run_cases(chosen, workspace, options.speech)
                if aimed := [aims[name] for name in names if name in aims]:
                    passed &= run_targets(aimed, workspace)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
