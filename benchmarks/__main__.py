"""python -m benchmarks --data ../shared/data [--only ecapa,f0]

Every module here that has a list `CASES` takes part. The exit status is 1 if a case falls short.
"""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

import benchmarks
from benchmarks.harness import Case, Workspace, measure
from benchmarks.report import HEADER, describe_machine, format_row
from benchmarks.speech import KINDS, build_speech


def all_cases() -> dict[str, Case]:
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
    modules = [importlib.import_module(f"benchmarks.{name}") for name in names]
    return {case.name: case for module in modules for case in getattr(module, "CASES", [])}


def main() -> int:
    cases = all_cases()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=benchmarks.__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder whose eval/ holds LibriSpeech")
    parser.add_argument("--only", default=",".join(cases), help="default: %(default)s")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the amount of audio")
    options = parser.parse_args()
    names = options.only.split(",")
    if unknown := [name for name in names if name not in cases]:
        parser.error(f"there is no case {unknown[0]}: choose from {', '.join(cases)}")
    if not (options.data / "eval").is_dir():
        parser.error(f"{options.data} has no folder eval")

    print(describe_machine(), HEADER, sep="\n\n", flush=True)
    passed = True
    with tempfile.TemporaryDirectory(prefix="vbe-benchmarks-") as scratch:
        workspace = Workspace(options.data.absolute(), Path(scratch))
        most = max(cases[name].seconds for name in names) * options.scale
        speech = build_speech(workspace.data / "eval", workspace.scratch / "speech", most)
        for name in names:
            case = cases[name]
            sets = {kind: speech.first(kind, case.seconds * options.scale) for kind in KINDS}
            for row in measure(case, workspace, sets, speech.warm_up):
                print(format_row(row), flush=True)
                passed &= row.passed
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
