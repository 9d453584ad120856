"""A model with its options and inputs, from which runs under other options are made."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from whyfuse.graph import Graph
from whyfuse.model import Model
from whyfuse.options import Options
from whyfuse.pipeline import run_stages
from whyfuse.runtime.program import Feeds, Pass
from whyfuse.trace import Stage


@dataclass(frozen=True)
class Subject:
    model: Model
    options: Options
    stages: Mapping[str, Stage]
    feeds: Feeds

    @property
    def graph(self) -> Graph:
        return self.stages["Copies"].graph

    def but(self, **changes: Any) -> "Subject":
        options = replace(self.options, **changes)
        if options == self.options:
            return self
        stages = {stage.name: stage for stage in run_stages(self.model, options)[1]}
        return Subject(self.model, options, stages, self.feeds)

    def start(self, graph: Graph | None = None, by_layer: bool = False) -> Pass:
        return Pass(graph or self.graph, self.model.source, self.options, self.feeds, by_layer)
