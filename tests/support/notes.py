"""Reading explanations in tests."""


def note_on(explanation, topic):
    return next(note for note in explanation.notes if note.topic == topic)


def text_of(note):
    return "\n".join(line for _, line in note.text())


def names(result, ids):
    return [result.graph.layers[id_].name for id_ in ids]
