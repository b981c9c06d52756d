"""`python -m recog.fitting KIND` generates scenes, searches them, and writes the weights that best tell right fits."""

import argparse
from importlib import import_module
from pathlib import Path

from recog.fitting.regression import write_weights
from recog.fitting.training import write_network
from recog.score import networks
from recog.score.weights import SHIPPED

# Each is a module here, with `SCENES` and `fit(seed, scenes)`.
KINDS = ("masks", "photographs", "proposals", "search", "variances", "dinov2")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m recog.fitting", description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--scenes", type=int, help="how many to generate; by default as many as for recog's own weights"
    )
    parser.add_argument("-o", "--output", type=Path, help="a file, or for networks a folder; by default recog's own")
    options = parser.parse_args(arguments)
    script = import_module(f"recog.fitting.{options.kind}")
    fitted = script.fit(options.seed, options.scenes or script.SCENES)
    if options.kind in ("proposals", "search"):
        (path := options.output or networks.SHIPPED).mkdir(exist_ok=True)
        for name, (network, examples) in fitted.items():
            write_network(path / f"{name}.json", network, options.seed, examples)
    else:
        write_weights(path := options.output or SHIPPED / f"{options.kind}.json", fitted[0], options.seed, fitted[1])
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
