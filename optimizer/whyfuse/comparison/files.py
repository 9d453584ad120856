"""Two models."""

from collections.abc import Mapping
from typing import Any

from whyfuse.comparison.comparison import Comparison
from whyfuse.comparison.matching import Fingerprints, match
from whyfuse.comparison.outline import outline_of_model
from whyfuse.gc_pause import gc_paused
from whyfuse.model import Model
from whyfuse.runtime.progress import Progress, part_of

_MOST_PROBLEMS = 3


def compare_models(
    before: Model, after: Model, run: bool, feeds: Mapping[str, Any] | None, progress: Progress
) -> Comparison:
    progress(0.0, "Matching the graphs")
    with gc_paused():
        prints = Fingerprints(before), Fingerprints(after)
        found, agreement = match(*prints), None
        outlines = [outline_of_model(each.model, each.graph) for each in prints]
    if run and found.is_related:
        from whyfuse.comparison.values import with_values

        found, agreement = with_values(prints, found, feeds, part_of(progress, 1, 2))
    return Comparison(
        title=f"{before.name} → {after.name}",
        before=outlines[0],
        after=outlines[1],
        regions=found.regions,
        is_related=found.is_related,
        interface=found.interface,
        agreement=agreement,
        warnings=[
            f"Some weights of {each.model.name} were compared by shape and type alone. {problem}"
            for each in prints
            for problem in list(each.problems)[:_MOST_PROBLEMS]
        ],
    )


def sized(model: Model, dims: Mapping[str, int]) -> Model:
    """The model with those of these sizes set that it leaves open."""
    wanted = model.dims | {name: size for name, size in dims.items() if name in model.open_dims}
    return model if wanted == model.dims else Model(model.source, model.name, model.path, wanted)
