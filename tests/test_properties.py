"""Random graphs under random options. WHYFUSE_SEEDS=5000 tries more of them."""

import os

import pytest

import whyfuse
from support.checks import assert_sound, checked, rules_applied
from support.net import feeds_for
from support.random_nets import RandomNet
from whyfuse.graph import Draft, dtypes
from whyfuse.rewrite import Driver
from whyfuse.rules import RULES, rules_of

SEEDS = range(int(os.environ.get("WHYFUSE_SEEDS", 150)))


def assert_whole(graph):
    """The indexes agree with the layers, and whatever a layer reads is computed or stored."""
    readers = {(name, x.id) for x in graph.order for name in x.inputs if name}
    assert readers == {(name, id_) for name, ids in graph.reader_ids.items() for id_ in ids}
    assert graph.producer_ids == {name: x.id for x in graph.order for name in x.outputs if name}
    for name, id_ in readers:
        assert name in graph.producer_ids or graph.tensors[name].is_stored, graph.layers[id_].name


def assert_one_precision_each(graph):
    for layer in graph.order:
        if layer.kind == "compute" and layer.op not in ("PreCompiled", "Cast"):
            computed = [n for n in layer.inputs + layer.outputs if n in graph.producer_ids]
            wrong = dtypes.FLOAT if layer.half else dtypes.FLOAT16
            assert wrong not in {graph.tensors[name].dtype for name in computed}, layer.name


def assert_misses_are_real(result):
    """Each miss has a failed guard, and nothing is left to do where no guard fails."""
    made = {(each.rule, *each.sources) for s in result.stages.values() for each in s.rewrites}
    for miss in result.misses:
        assert miss.reasons and all(str(check.claim) for check in miss.checklist())
        assert not miss.rule.joins or (miss.rule.name, *miss.sources) not in made
    draft = Draft(result.stages["Simplify"].graph)
    Driver(draft, rules_of("simplify"), result.options.disable, {}).settle()
    assert not draft.rewrites


@pytest.fixture(autouse=True)
def builders_check_their_guards(monkeypatch):
    for rule in RULES.values():

        def build(draft, site, original=rule.build):
            assert not site.disabled and not any(guard.check(site) for guard in site.rule.guards)
            return original(draft, site)

        monkeypatch.setitem(vars(rule), "build", build)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_model_keeps_its_outputs(seed):
    net = RandomNet(seed)
    model, settings = net.model(*net.outputs), net.settings()
    tolerance = 5e-2 if settings["fp16"] else 2e-4
    result = checked(model, feeds_for(model, **net.sizes), tolerance, **settings)
    for stage in result.stages.values():
        assert_whole(stage.graph)
    assert_one_precision_each(result.graph)
    assert_misses_are_real(result)
    for name in {m.rule.name for m in result.misses if not any(m.answers[:-1])}:
        enabled = {**settings, "disable": set(settings["disable"]) - {name}}
        assert name in rules_applied(whyfuse.optimize(result.model, **enabled))


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_sizes_that_do_not_fit_the_model_still_give_a_sound_result(seed):
    net = RandomNet(seed)
    model, dims = net.model(*net.outputs), {name: net.dice.randint(1, 7) for name in net.open}
    result = whyfuse.optimize(model, **{**net.settings(), "dims": dims})
    assert_sound(result.to_dict(), len(model.graph.node))
    assert [output.name for output in result.to_onnx().graph.output] == net.outputs


def test_the_random_models_reach_every_rule():
    reached = set()
    for net in map(RandomNet, range(150)):
        reached.update(rules_applied(whyfuse.optimize(net.model(*net.outputs), **net.settings())))
    assert reached >= {*RULES, "precompile", "use-parts", "cancel-converts", "insert-permute"}
