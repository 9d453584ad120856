"""Seeded random models and options, made of the sites of every rule and of their near misses.

Each block maps a tensor of N×4×4×4 to another, so that blocks can be wired in any way.
"""

import random

import numpy as np

from support import patterns
from support.net import Net
from whyfuse.rules import RULES
from whyfuse.select import SELECTORS

BATCH = 2


class RandomNet(Net):
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        super().__init__(dice.choice([9, 11, 12, 13, 14, 17, 18, 21, 23]), seed)
        shape = dice.choice([[BATCH, 4, 4, 4]] * 2 + [["n", 4, 4, 4], ["n", 4, "h", "w"]])
        self.sizes = {"n": BATCH, "h": 4, "w": 4}
        self.open = [size for size in shape if isinstance(size, str)]
        self.pool = [self.input(name, shape) for name in "xy"]
        blocks = [getattr(self, name) for name in dir(self) if name.startswith("block_")]
        for _ in range(dice.randint(2, 12)):
            self.pool.append(dice.choice(blocks)(self.any()))
        read = {name for node in self.graph.node for name in node.input}
        ends = [name for name in self.pool[2:-1] if name not in read and self.chance(0.9)]
        # Minus infinity and the lowest float are no values to compare.
        plain = [n.output[0] for n in self.graph.node if n.op_type not in ("Pad", "Where")]
        inner = dice.sample(plain, min(len(plain), dice.choice([0, 0, 1, 2])))
        self.outputs = list(dict.fromkeys([self.pool[-1], *ends, *inner]))

    def chance(self, odds):
        return self.dice.random() < odds

    def any(self):
        return self.pool[-1] if self.chance(0.6) else self.dice.choice(self.pool)

    def scope(self):
        return self._fresh("block")

    def weight(self, *shape, **how):
        return super().weight(*shape, overridable=self.chance(0.03), **how)

    def perm(self):
        return [0, *self.dice.sample([1, 2, 3], 3)]

    def operand(self):
        shapes = [(), (1,), (4,), (4, 1, 1), (1, 4, 1, 1), (4, 4), (1, 4, 4, 4)]
        return self.weight(*self.dice.choice(shapes), low=0.5, high=1.5)

    def tail(self, x):
        for _ in range(self.dice.choice([0, 1, 1, 2, 3])):
            x = self.dice.choice([self.batch_norm, self.block_scale, self.block_activation])(x)
        return x

    def block_conv(self, x):
        kernel, group = self.dice.choice([1, 3]), self.dice.choice([1, 2, 4])
        return self.tail(self.conv(x, kernel=kernel, group=group, bias=self.chance(0.5)))

    def block_conv_transpose(self, x):
        group = self.dice.choice([1, 2])
        return self.tail(self.op("ConvTranspose", x, self.weight(4, 4 // group, 1, 1), group=group))

    def block_scale(self, x):
        op = self.dice.choice(["Mul", "Add", "Sub", "Div"])
        operands = [x, self.operand()]
        return self.op(op, *(operands[::-1] if op != "Div" and self.chance(0.5) else operands))

    def block_activation(self, x):
        op = self.dice.choice(["Relu", "Relu", "Clip", "Sigmoid", "Tanh", "LeakyRelu", "Elu"])
        bounds = self.dice.choice([{"min": -0.5, "max": 1.0}, {"min": 0.0}, {"max": 1e30}])
        return self.op(op, x, **(bounds if op == "Clip" else {}))

    def block_foreign(self, x):
        return self.op(self.dice.choice(["Cos", "Erf", "Sin", "Softsign"]), x)

    def block_binary(self, x):
        op = self.dice.choice(["Add", "Sub", "Mul", "Sum", "Max"])
        return self.tail(self.op(op, x, self.dice.choice(self.pool)))

    def block_add_mul_add(self, x):
        self.pool.append(total := self.op("Add", x, self.dice.choice(self.pool)))
        return self.tail(self.op("Add", self.op("Mul", total, self.weight(4)), self.weight(4)))

    def block_pad(self, x):
        op = self.dice.choice(["Conv", "Conv", "MaxPool", "AveragePool"])
        neutral = {"value": -np.inf if op == "MaxPool" else 0.0}
        fill = self.dice.choice([neutral, neutral, {"value": 0.5}, {"mode": "reflect"}])
        own, top = self.dice.choice([0, 1]), self.dice.choice([0, 1, 1, 2])
        top = min(top, 1) if own or op == "MaxPool" else top
        x = self.op("Pad", x, pads=[0, 0, top, 1 - own, 0, 0, 2 - top - own, 1], **fill)
        pads = [0, own, own, 0]
        if op == "Conv":
            return self.tail(self.conv(x, group=self.dice.choice([1, 4]), pads=pads))
        counted = {"count_include_pad": self.dice.choice([0, 1])} if op == "AveragePool" else {}
        return self.op(op, x, kernel_shape=[3, 3], pads=pads, **counted)

    def block_transposes(self, x):
        perm = self.perm()
        x = self.op("Transpose", x, perm=perm)
        for _ in range(self.dice.choice([0, 0, 1, 2, 3])):
            x = self.dice.choice([self.block_scale, self.block_activation, self.block_gated])(x)
        if self.chance(0.4):
            x = self.op("Add", x, self.op("Transpose", self.any(), perm=perm))
        back = np.argsort(perm).tolist() if self.chance(0.6) else self.perm()
        return self.op("Transpose", x, perm=back)

    def block_siblings(self, x):
        first = self.perm()
        perms = (first, first if self.chance(0.7) else self.perm())
        return self.op("Add", *(self.op("Transpose", x, perm=perm) for perm in perms))

    def restored(self, x, like):
        target = self.dice.choice([[-1, 4, 4, 4], None])
        return self.op("Reshape", x, target or self.op("Shape", like))

    def block_reshapes(self, x):
        y = x
        for _ in range(self.dice.randint(1, 3)):
            y = self.dice.choice(
                [
                    lambda y: self.op("Reshape", y, [0, -1, 2]),
                    lambda y: self.op("Flatten", y),
                    lambda y: self.op("Unsqueeze", y, axes=[1]),
                    self.block_activation,
                ]
            )(y)
        if self.chance(0.3):
            y = self.op("Transpose", self.op("Reshape", y, [0, 1, -1]), perm=[0, 2, 1])
        return self.restored(y, x)

    def block_depth_to_space(self, x):
        mode = self.dice.choice([0, 1])
        y = self.op("Reshape", x, [[-1, 2, 2, 1, 4, 4], [-1, 1, 2, 2, 4, 4]][mode])
        y = self.op("Transpose", y, perm=[[0, 3, 4, 1, 5, 2], [0, 1, 4, 2, 5, 3]][mode])
        return self.restored(self.op("Abs", self.op("Reshape", y, [-1, 1, 8, 8])), x)

    def block_dense(self, x):
        if self.chance(0.3):
            return self.tail(
                self.op("Add", self.op("MatMul", x, self.weight(4, 4)), self.operand())
            )
        y, weight, bias = self.op("Reshape", x, [-1, 4]), self.weight(4, 4), self.weight(4)
        if self.chance(0.5):
            y = self.op("Add", bias, self.op("MatMul", y, weight))
        else:
            y = self.op(
                "Gemm", y, weight, bias, alpha=0.7, beta=1.5, transB=self.dice.randint(0, 1)
            )
        y = self.batch_norm(y) if self.chance(0.5) else self.op("Mul", y, self.weight(4))
        return self.restored(self.block_activation(y), x)

    def block_reduce(self, x):
        op = self.dice.choice(["ReduceMean", "ReduceSum", "ReduceMax", "ReduceL2"])
        keep = self.dice.randint(0, 1)
        y = self.op(op, self.op("Tanh", x), axes=self.dice.choice([[-1, 1], [2, 3]]), keepdims=keep)
        y = y if keep else self.op("Unsqueeze", y, axes=[1, 2])
        return self.op("Add", x, self.op("Expand", y, self.op("Shape", self.any())))

    def block_max_min(self, x):
        low, high = self.dice.choice([(-0.5, 1.0), (0.0, 6.0), (1.0, 0.5)])
        for op, bound in self.dice.sample([("Max", low), ("Min", high)], 2):
            x = self.op(op, *self.dice.sample([x, bound], 2))
        return x

    def block_needless(self, x):
        op = self.dice.choice(["Identity", "Dropout", "Cast"])
        return self.op(op, x, **({"to": 1} if op == "Cast" else {}))

    def block_constants(self, x):
        folded = self.op("Transpose", self.op("Tanh", self.weight(4, 1, 4)), perm=[2, 0, 1])
        return self.op("Mul", x, folded)

    def block_concat(self, x):
        joined = self.op("Concat", x, self.dice.choice(self.pool), axis=2)
        halves = self.op("Split", joined, outputs=2, axis=2, split=[4, 4])
        self.pool.append(halves[0])
        return halves[1]

    def block_softmax(self, x):
        return self.op("Softmax", x, axis=self.dice.choice([1, 3]))

    def block_gated(self, x):
        forms = [
            patterns.tanh_gelu,
            patterns.silu,
            patterns.hard_swish,
            patterns.clipped_hard_swish,
        ]
        if self.chance(0.6):
            return self.dice.choice(forms)(self, x, self.scope())
        root = self.dice.choice([2**0.5, 2**0.5, 1.5])
        return patterns.gelu(self, x, self.scope(), root, order=self.dice.randint(0, 2))

    def block_norm(self, x):
        form = self.dice.choice([patterns.layer_norm, patterns.rms_norm])
        axes, affine = self.dice.choice([[-1], [3], [2, 3], [1]]), self.dice.randint(0, 2)
        return form(self, x, self.scope(), 4, axes, epsilon=0.1, affine=affine)

    def block_attention(self, x):
        q, k = (self.op("Tanh", each) for each in (x, self.any()))
        masks = [None, self.dice.choice(self.pool), self.operand()]
        seen = self.const(np.tril(np.ones((4, 4), bool))) if self.chance(0.2) else None
        mask = None if seen else self.dice.choice(masks)
        empty, axis = self.dice.choice([None, None, 0.0]), self.dice.choice([3, 3, 3, 2])
        return patterns.attention(self, q, k, x, self.scope(), mask, seen, axis=axis, empty=empty)

    def block_quantized(self, x):
        """From a model input, with scales that are powers of two, so that no rounding is close."""
        if self.opset < 11:
            return self.block_conv(x)

        def qdq(y):
            return self.qdq(y, *self.dice.choice([(1 / 16, 128)] * 3 + [(1 / 8, 100)]))

        y, pads = qdq(self.dice.choice("xy")), [1] * 4
        if self.chance(0.4):
            y, pads = qdq(self.op("Pad", y, pads=[0, 0, 1, 1] * 2)), [0] * 4
        group = self.dice.choice([1, 4])
        weight = self.quantized_weight(4, 4 // group, 3, 3, scale=1 / 256)
        y = self.conv(y, weight=weight, bias=False, pads=pads, group=group)
        y = qdq(self.op("Relu", qdq(y) if self.chance(0.5) else y))
        return self.op("Add", x, qdq(self.op("Add", y, qdq("y"))))

    def settings(self):
        dice = self.dice
        backends = dice.sample(["NpuAcc", "GpuAcc", "CpuAcc"], dice.randint(0, 3))
        backends.insert(len(backends) if self.chance(0.9) else 0, "CpuRef")
        words = [word for node in self.graph.node for word in (node.name, node.op_type)]
        return {
            "backends": backends,
            "backend_options": {"NpuAcc": {"weight_budget": dice.choice([0, 100, 700, 10**6])}},
            "fp16": self.chance(0.35),
            "debug": self.chance(0.1),
            "selector": dice.choice([*SELECTORS, "split-id"]),
            "layout": dice.choice(["NCHW", "NHWC"]),
            "pin": {dice.choice(words): dice.choice(backends) for _ in range(dice.randint(0, 4))},
            "disable": dice.sample(list(RULES), dice.choice([0, 0, 1, 4])),
            "dims": {name: self.sizes[name] for name in self.open if self.chance(0.3)},
            "freeze_weights": self.chance(0.2),
        }
