"""What cutting a model into steps costs: one subgraph against one for each layer, on CpuAcc.

    python benchmarks/steps.py MODEL.onnx

Exits with 1 if the per-layer run takes over 1.1 times as long, or if its steps do not add up to
within 5% of its whole.
"""

import argparse
import sys
from collections.abc import Callable

import whyfuse
from whyfuse.runtime.execute import subject_of
from whyfuse.runtime.measure import LEAST_ROUNDS_TO_COMPARE, Time, interleaved
from whyfuse.runtime.progress import ignore

MOST_SLOWDOWN, MOST_GAP = 1.1, 0.05


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("--seconds", type=float, default=10.0)
    args = parser.parse_args()
    result = whyfuse.optimize(args.model, backends=["CpuAcc", "CpuRef"])
    subject, _ = subject_of(result, None)
    joined = subject.start().program()
    cut = subject.but(selector="per-layer").start().program()
    # Nothing fuses across subgraphs, so part of the difference is fusions that are lost.
    unfused = subject.but(disable=frozenset({"fuse-activation"})).start().program()
    wholes = [lambda each=each: [each.time_whole()] for each in (joined, unfused, cut)]
    sides: list[Callable[[], list[float]]] = [*wholes, cut.time_steps]
    samples = interleaved(sides, args.seconds, LEAST_ROUNDS_TO_COMPARE, ignore)
    one, plain, many, summed = (sum(time.ms for time in Time.of_each(each)) for each in samples)
    print(f"{cut.steps[0].runner.device}, medians of {len(samples[0])} runs in turns")
    print(f"split-id: {one:.1f} ms, and {plain:.1f} ms without fused activations")
    print(f"per-layer, {len(cut.steps)} steps: {many:.1f} ms, {many / one:.3f} times as long")
    print(f"its steps add up to {summed:.1f} ms, {summed / many - 1:+.1%} of its whole")
    return int(many > MOST_SLOWDOWN * one or abs(summed - many) > MOST_GAP * many)


if __name__ == "__main__":
    sys.exit(main())
