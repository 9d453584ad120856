"""What `whyfuse.optimize` returns."""

import os
from collections.abc import Collection, Mapping
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import onnx

from whyfuse import explain
from whyfuse.files import user_path
from whyfuse.graph import UNASSIGNED, Graph
from whyfuse.model import Model, load
from whyfuse.onnx_io import export
from whyfuse.onnx_io.load import Source
from whyfuse.options import Options, Settings
from whyfuse.pipeline import run_stages
from whyfuse.report import report
from whyfuse.rewrite import Miss
from whyfuse.text import Text
from whyfuse.trace import Placement, Stage

if TYPE_CHECKING:
    import networkx as nx

    from whyfuse.runtime import Profile


class Result:
    """An optimized model, with every stage and decision that led to it."""

    def __init__(self, model: Model, options: Options) -> None:
        self.model = model
        self.options, stages = run_stages(model, options)
        self.stages: dict[str, Stage] = {stage.name: stage for stage in stages}

    def __repr__(self) -> str:
        return f"<Result for {self.model.name}: {len(self.graph.members):,} subgraphs>"

    @property
    def graph(self) -> Graph:
        """The graph after the last stage."""
        return self.stages["Copies"].graph

    @property
    def placements(self) -> Mapping[int, Placement]:
        """By layer id, for each layer that did not simply go to the first backend."""
        return self.stages["Select"].placements

    @cached_property
    def misses(self) -> list[Miss]:
        return [miss for stage in self.stages.values() for miss in stage.misses]

    @cached_property
    def warnings(self) -> list[Text]:
        return [warning for stage in self.stages.values() for warning in stage.warnings]

    @cached_property
    def errors(self) -> list[Text]:
        """Why the result cannot run: one sentence for each kind of layer that no backend takes."""
        backend_of, by_cause = self.graph.backend_of, dict[str, list[Placement]]()
        for id_, placement in self.placements.items():
            if backend_of.get(id_) == UNASSIGNED:
                cause = f"{placement.layer.op} {[each.constraint for each in placement.refusals]}"
                by_cause.setdefault(cause, []).append(placement)
        return [
            Text(
                "No backend takes {layers}: {refusals:all}.",
                layers=[each.layer for each in placements],
                refusals=[refusal.message for refusal in placements[0].refusals],
            )
            for placements in by_cause.values()
        ]

    @cached_property
    def counts(self) -> explain.Counts:
        return explain.Counts.of(self)

    @cached_property
    def lineage(self) -> explain.Lineage:
        return explain.Lineage(list(self.stages.values()))

    @cached_property
    def findings(self) -> list[explain.Finding]:
        """What costs the most and can be changed comes first."""
        return explain.find(self)

    def why(self, layer: str | int, other: str | int | None = None) -> explain.Explanation:
        """What happened to a layer, what did not, and why; with `other`, why the two did not fuse.

        A layer is given by its name, a source node's or a tensor's, or by its id.
        """
        return explain.explain(self, layer, other)

    def fixes(self, about: explain.Note | explain.Finding) -> list[explain.Fix]:
        """The settings that help with a missed fusion or a finding. Each was tried in a rerun."""
        return explain.try_fixes(self, about)

    def blockers(self, ops: Collection[str] | None = None) -> list[explain.Blocker]:
        """What the first backend would gain by taking each op that it refused, the most first."""
        return explain.rank_blockers(self, ops)

    def rerun(self, **changes: Unpack[Settings]) -> "Result":
        """The model optimized again with some settings changed, such as a fix's."""
        current = {each.name: getattr(self.options, each.name) for each in fields(self.options)}
        settings: Any = current | changes
        # A name means the backend of that name that is in use, with its options.
        in_use: dict[Any, Any] = {backend.name: backend for backend in self.options.backends}
        settings["backends"] = [in_use.get(each, each) for each in settings["backends"]]
        return Result(self.model, Options.of(**settings))

    def to_dict(self) -> dict[str, Any]:
        """The report: layers, subgraphs, substitutions and misses, as plain data."""
        nodes = len(self.model.source.proto.graph.node)
        return report(list(self.stages.values()), nodes, self.warnings, self.errors)

    def to_onnx(self, subgraph: int | str | None = None) -> onnx.ModelProto:
        """The optimized model in standard ONNX, without copies and debug layers.

        With a subgraph's id, or its backend and split id as in "GpuAcc:2", only that subgraph.
        """
        return export.to_onnx(*self._exported(subgraph), self.options.dims)

    def to_dot(self) -> str:
        """The final graph for Graphviz, with a cluster for each subgraph."""
        from whyfuse.view import StageView
        from whyfuse.view.export_dot import to_dot

        return to_dot(StageView(self).drawing(), self.model.name)

    def to_networkx(self) -> "nx.DiGraph[int]":
        """The final graph, with the report's facts on its nodes and tensors on its edges."""
        from whyfuse.view.export_networkx import to_networkx

        return to_networkx(self)

    def to_html(self, profile: "Profile | None" = None) -> str:
        """One page that needs no server and holds no weights, with `profile`'s times if given."""
        from whyfuse.view.report_result import result_html

        return result_html(self, profile)

    def _repr_html_(self) -> str:
        from whyfuse.view.report import framed

        return framed(self.to_html(), self.model.name)

    def run(self, feeds: Mapping[str, Any]) -> dict[str, Any]:
        """Execute the result subgraph by subgraph. Returns the outputs by name."""
        from whyfuse import runtime

        return runtime.run(self, feeds)

    def profile(self, feeds: Mapping[str, Any] | None = None, **keywords: Any) -> "Profile":
        """Time each step, on `feeds` or on seeded inputs. docs/timing.md gives the method."""
        from whyfuse import runtime

        return runtime.profile(self, feeds, **keywords)

    def save(
        self,
        path: str | os.PathLike[str],
        subgraph: int | str | None = None,
        *,
        keep: Collection[Path] = (),
    ) -> None:
        """Write `to_onnx(subgraph)` atomically, and never over the model's files or `keep`."""
        inputs = [*self.model.files, *keep]
        export.save(*self._exported(subgraph), self.options.dims, user_path(path), inputs)

    def _exported(self, subgraph: int | str | None) -> tuple[Graph, Source]:
        graph, source = self.stages["Substitute"].graph, self.model.source
        if subgraph is None:
            return graph, source
        from whyfuse.onnx_io.extract import extract, find_subgraph

        return extract(graph, source, find_subgraph(graph, subgraph))


def optimize(
    model: Model | str | os.PathLike[str] | onnx.ModelProto, **settings: Unpack[Settings]
) -> Result:
    """Run the eight stages. docs/reference.md describes the settings."""
    options = Options.of(**settings)
    return Result(model if isinstance(model, Model) else load(model), options)
