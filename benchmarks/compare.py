"""How finely and how fast whyfuse matches models with what other optimizers make of them.

    python benchmarks/compare.py MODEL.onnx ...

Each model is compared with ONNX Runtime's extended output and, if it is installed, with
onnxslim's, also with the inner names scrambled. Then the cost is measured on a growing model.
Exits with 1 if under 95% of the optimized nodes are in regions of 1 to 30 source nodes, if under
95% of ONNX Runtime's profile lands on source nodes, if a model of over 5,000 nodes takes 3 times
as long to compare as to load, or if the cost for each node more than doubles.
"""

import argparse
import importlib.util
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import onnx

import whyfuse
from whyfuse.comparison import Comparison

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from comparison.pairs import optimized_by_onnxruntime
from support.disguise import disguised
from support.net import Net

LEAST_SHARE, MOST_NODES, MOST_GROWTH = 0.95, 30, 2.0
# In a smaller graph most of the time goes to hashing weights, which loading never reads.
LARGE, MOST_RATIO = 5000, 3.0
BLOCKS = (250, 1000, 4000, 14000)  # of seven nodes


def seconds(work: Callable[[], object], rounds: int = 3) -> float:
    """The least CPU time of some rounds."""
    taken = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        taken.append(time.process_time() - start)
    return min(taken)


def fine_share(comparison: Comparison) -> float:
    fine = (len(x.after) for x in comparison.regions if 1 <= len(x.before) <= MOST_NODES)
    return sum(fine) / len(comparison.after.items)


def optimized_forms(path: Path, folder: Path) -> Iterator[tuple[str, onnx.ModelProto]]:
    yield "ONNX Runtime", optimized_by_onnxruntime(onnx.load(path), "extended", folder)
    if importlib.util.find_spec("onnxslim"):
        yield "onnxslim", importlib.import_module("onnxslim").slim(str(path))


def measure(path: Path, folder: Path) -> Iterator[bool]:
    """Prints a model's figures, and yields whether each is within its limit."""
    other = folder / "other.onnx"
    for optimizer, optimized in optimized_forms(path, folder):
        onnx.save(optimized, other)
        comparison = whyfuse.compare(path, other)
        scrambled = whyfuse.compare(path, disguised(optimized, interface=False)[0])
        shares = fine_share(comparison), fine_share(scrambled)
        loading = seconds(lambda: (whyfuse.load(path), whyfuse.load(other)))
        comparing = seconds(lambda: whyfuse.compare(path, other))
        print(
            f"{path.name}, {optimizer}: {len(comparison.before.items):,} → "
            f"{len(comparison.after.items):,} nodes, {shares[0]:.1%} in small regions "
            f"({shares[1]:.1%} scrambled), {sum(bool(x.doubt) for x in scrambled.regions)} "
            f"uncertain; {comparing:.2f} s with loading, {comparing / loading:.1f} times that alone"
        )
        yield min(shares) >= LEAST_SHARE
        yield len(comparison.before.items) <= LARGE or comparing < MOST_RATIO * loading
    profiled = whyfuse.compare(path, onnxruntime="all", run=True)
    if profiled.onnxruntime and profiled.onnxruntime.runs:
        print(f"{path.name}: {profiled.onnxruntime.attributed:.1%} of the profile on source nodes")
        yield profiled.onnxruntime.attributed >= LEAST_SHARE
    else:
        print(f"{path.name}: {' '.join(profiled.warnings)}")


def residual_net(blocks: int) -> onnx.ModelProto:
    net = Net()
    x = net.input()
    for _ in range(blocks):
        y = net.batch_norm(net.conv(net.op("Relu", net.batch_norm(net.conv(x)))))
        x = net.op("Relu", net.op("Add", y, x))
    return net.model(x)


def cost_for_each_node(blocks: int) -> float:
    model = whyfuse.load(residual_net(blocks))
    optimized = whyfuse.load(whyfuse.optimize(model).to_onnx())
    taken, nodes = seconds(lambda: whyfuse.compare(model, optimized), rounds=2), 7 * blocks
    print(f"residual net, {nodes:,} nodes: {taken:.2f} s, {1e6 * taken / nodes:.0f} µs a node")
    return taken / nodes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        held = [each for path in args.models for each in measure(path, Path(folder))]
    costs = list(map(cost_for_each_node, BLOCKS))
    return int(not all(held) or costs[-1] > MOST_GROWTH * costs[0])


if __name__ == "__main__":
    sys.exit(main())
