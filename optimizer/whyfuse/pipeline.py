"""The eight stages in order, each cached by the options that it and those before it read."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

from whyfuse.gc_pause import gc_paused
from whyfuse.model import Model
from whyfuse.options import Options
from whyfuse.rules import rules_of
from whyfuse.stages.assign import assign
from whyfuse.stages.copies import add_copies
from whyfuse.stages.debug import add_debug_layers
from whyfuse.stages.fp16 import reduce_to_fp16
from whyfuse.stages.partition import partition
from whyfuse.stages.simplify import simplify
from whyfuse.trace import Stage


def run_stages(model: Model, options: Options) -> tuple[Options, list[Stage]]:
    """The stages, and the options with the sizes that the model was loaded with filled in."""
    options = replace(options, dims={**model.dims, **options.dims})
    source = model.source
    backends = tuple(backend.cache_key() for backend in options.backends)
    general = options.disable & {rule.name for rule in rules_of("simplify")}
    steps: list[tuple[Hashable, Callable[[Stage], tuple[Stage, ...]]]] = [
        (general, lambda last: (simplify(last.graph, options),)),
        (
            options.fp16 and (backends[0], options.keep_fp32),
            lambda last: (reduce_to_fp16(last.graph, source, options),),
        ),
        (
            (backends, frozenset(options.pin.items())),
            lambda last: (assign(last.graph, source, options),),
        ),
        (
            (options.selector, options.disable, options.layout),
            lambda last: partition(last, options),
        ),
        (options.debug, lambda last: (add_debug_layers(last.graph, options),)),
        ((), lambda last: (add_copies(last.graph, options),)),
    ]
    with gc_paused():
        key, imported = model.imported(options.dims, options.freeze_weights)
        stages = [imported]
        for reads, step in steps:
            key = (key, reads)
            stages += model.stages(key, partial(step, stages[-1]))
    return options, stages
