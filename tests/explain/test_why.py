import json

import pytest

import whyfuse
from support.net import Net
from support.notes import names, note_on, text_of


def test_a_miss_is_a_checklist_with_its_culprit_and_edge(segmenter):
    note = note_on(segmenter.why("block1.conv"), "missed")
    assert str(note.title) == "Relu was not fused into `block1.conv`"
    assert [reason.code for _, reason in note.checks if reason] == ["fan-out"]
    assert sum(not reason for _, reason in note.checks) > 4
    assert names(segmenter, note.culprits) == ["block1.add"]
    assert [names(segmenter, edge) for edge in note.edges] == [["block1.conv", "block1.add"]]
    assert note_on(segmenter.why("block1.relu"), "missed").miss is note.miss


def test_every_failing_guard_is_shown():
    net = Net()
    conv = net.conv(net.input(), name="conv")
    clip = net.op("Clip", conv, net.input("low", []), name="clip")
    result = whyfuse.optimize(net.model(conv, net.op("Add", clip, conv)))
    note = note_on(result.why("conv"), "missed")
    failed = {reason.code for _, reason in note.checks if reason}
    assert failed == {"fan-out", "graph-output", "not-constant"}
    assert len(note.lines) == len(note.advice) == 3


def test_refusals_come_in_the_order_asked(segmenter):
    note = note_on(segmenter.why("context.cumsum"), "backend")
    assert list(map(str, note.lines)) == [
        "GpuAcc has no CumSum.",
        "CpuAcc has no CumSum.",
        "CpuRef is next in the order, and takes it.",
    ]


def test_a_refusal_names_its_constraint(sample):
    result = sample("tiny_segmenter", backends=["NpuAcc", "CpuRef"])
    assert "needs every size to be known" in text_of(note_on(result.why("head.conv"), "backend"))


def test_a_pin_and_no_backend_are_answers(sample):
    pinned = sample("tiny_segmenter", pin={"head.conv": "CpuAcc"})
    assert note_on(pinned.why("head.conv"), "backend").brief == "pinned"
    stuck = note_on(sample("tiny_segmenter", backends=["GpuAcc"]).why("context.cumsum"), "backend")
    assert "Why no backend" in text_of(stuck)
    assert "CpuRef takes every op" in text_of(stuck)


def test_a_split_is_explained_by_the_path_that_forbids_a_merge(segmenter):
    note = note_on(segmenter.why("head.conv"), "subgraph")
    assert [names(segmenter, edge) for edge in note.edges] == [
        ["block1.add", "context.cumsum"],
        ["context.cumsum", "head.conv"],
    ]
    assert names(segmenter, note.culprits) == ["context.cumsum"]


def test_a_path_may_pass_through_a_subgraph_between_two_of_its_layers():
    # a1 feeds b2 and b1 feeds a2. With a1 and a2 as one subgraph, b1 and b2 cannot be one.
    net = Net()
    x = net.input()
    b2 = net.op("Cos", net.op("Neg", x, name="a1"), name="b2")
    a2 = net.op("Neg", net.op("Cos", x, name="b1"), name="a2")
    result = whyfuse.optimize(net.model(b2, a2))
    note = note_on(result.why("b2"), "subgraph")
    assert names(result, note.culprits) == ["a2", "a1"]
    assert [names(result, edge) for edge in note.edges] == [["b1", "a2"], ["a1", "b2"]]


def test_without_such_a_path_the_selector_is_the_reason(sample):
    note = note_on(sample("tiny_segmenter", selector="per-layer").why("block1.add"), "subgraph")
    assert "per-layer selector gives every layer" in text_of(note)
    assert not note.edges


def links(result, kind):
    return [text_of(result.why(layer.id).notes[0]) for layer in result.graph.of_kind(kind)]


def test_copies_permutes_and_converts_say_why_and_how_much(sample, segmenter):
    assert all("cannot read the memory" in t and "1.6 MB" in t for t in links(segmenter, "copy"))
    on_cpu = segmenter.rerun(backends=["CpuAcc", "CpuRef"])
    assert all("no bytes move" in text for text in links(on_cpu, "copy"))
    assert (
        "`image` in NCHW on GpuAcc, but `stem.conv` needs them in NHWC"
        in links(segmenter.rerun(layout="NHWC"), "permute")[0]
    )
    converts = links(segmenter.rerun(fp16=True), "convert")
    assert any("CumSum is not reduced to fp16" in text for text in converts)
    assert any("in float32, but `stem.conv` needs them in float16" in text for text in converts)
    assert all(
        "depends on sizes that are open" in t for t in links(sample("tiny_segmenter"), "copy")
    )


def test_a_layer_in_fp32_names_the_constant_upstream(sample):
    result = sample("transformer_block", fp16=True)
    attention = next(layer for layer in result.graph.order if layer.op == "Attention")
    note = note_on(result.why(attention.id), "precision")
    assert "fp16" in text_of(note)
    assert note.culprits and attention.id not in note.culprits


def test_a_source_node_says_where_it_went(segmenter):
    explanation = segmenter.why("stem.bn")
    assert explanation.layer.name == "stem.conv"
    assert "fold-batch-norm merged the BatchNormalization `stem.bn` into `stem.conv`" in str(
        explanation
    )


def test_removed_and_constant_nodes_are_explained():
    net = Net()
    half = net.op("Constant", name="half", value_float=0.5)
    scaled = net.op("Mul", net.op("Identity", net.input(), name="same"), half)
    result = whyfuse.optimize(net.model(scaled))
    assert result.why("same").layer is None
    assert "remove-identity removed the Identity `same`" in str(result.why("same"))
    assert "only holds a value" in str(result.why("half"))


def test_a_layer_is_found_by_tensor_weight_or_place(segmenter):
    node = segmenter.model.source.proto.graph.node[4]
    for word in (node.output[0], node.input[1], "#4", f" {node.name} "):
        assert segmenter.why(word).layer.name == node.name
    assert segmenter.why("scores").layer.name == "head.conv"


@pytest.mark.parametrize(
    ("typed", "meant"), [("blok1.conv", "block1.conv"), ("CumSum", "context.cumsum")]
)
def test_a_typo_gets_suggestions(segmenter, typed, meant):
    with pytest.raises(whyfuse.WhyfuseError, match=f"did you mean '{meant}'"):
        segmenter.why(typed)


def test_a_repeated_name_offers_the_others():
    net = Net()
    model = net.model(net.op("Cos", net.op("Sin", net.input())))
    for node in model.graph.node:
        node.name = "twin"
    result = whyfuse.optimize(model)
    assert "`#1` (Cos)" in text_of(note_on(result.why("twin"), "name"))
    assert result.why("#1").layer.op == "Cos"


@pytest.mark.parametrize(
    ("one", "other", "answer"),
    [
        ("block1.relu", "block1.conv", "is also read by `block1.add`"),
        ("stem.bn", "stem.relu", "They were fused, into `stem.conv`"),
        ("stem.conv", "block1.conv", "No rule joins Conv and Conv"),
        ("stem.conv", "block1.conv", "Nearest is fuse-activation"),
        ("block1.conv", "block1.add", "fold-mul-add joins these ops, but only so"),
        ("head.conv", "block1.add", "lies 1 layer: `context.cumsum`"),
        ("head.conv", "block1.add", "Why they are in different subgraphs"),
        ("image", "stem.conv", "`image` is a model input"),
        ("stem.conv", "stem.conv", "one layer twice"),
    ],
)
def test_any_two_layers_get_an_answer(segmenter, one, other, answer):
    assert answer in str(segmenter.why(one, other))


@pytest.mark.parametrize(
    "name",
    ["tiny_segmenter", "mobilenet_block", "transformer_block", "quantized_net", "branchy_net"],
)
@pytest.mark.parametrize(
    "settings",
    [{}, {"fp16": True, "debug": True, "layout": "NHWC"}, {"backends": ["NpuAcc", "CpuAcc"]}],
)
def test_every_layer_of_every_stage_has_an_answer(sample, name, settings):
    result = sample(name, **settings)
    ids = sorted({id_ for stage in result.stages.values() for id_ in stage.graph.layers})
    for id_, other in zip(ids, ids[::-1], strict=True):
        for explanation in (result.why(id_), result.why(id_, other)):
            assert explanation.notes
            assert json.loads(json.dumps(explanation.to_dict()))["title"]
            marked = {
                i for note in explanation.notes for i in (*note.culprits, *sum(note.edges, ()))
            }
            assert marked <= result.graph.layers.keys()
