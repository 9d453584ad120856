"""The page's colours, read from its CSS: WCAG contrast, and simulated colour-blindness."""

import re
from itertools import combinations, pairwise

import numpy as np
import pytest

from whyfuse.view.assets import joined_assets
from whyfuse.view.palette import RAMP, backend_colours

TEXT, SHAPES = 4.5, 3.0  # the least contrast, at WCAG's level AA
# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
SIGHT = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
APART = 15  # in CIELAB, where about 2 can just be seen


@pytest.fixture(params=["light", "dark"])
def colours(request):
    found = {}
    for selector, body in re.findall(
        r"([^{}]*)\{([^{}]*)\}", joined_assets("graph.css", "shell.css")
    ):
        if request.param == "dark" or "data-theme" not in selector:
            found |= dict(re.findall(r"--(?:graph-)?([\w-]+): #(\w{6});", body))
    return {
        name: np.frombuffer(bytes.fromhex(code), np.uint8) / 255 for name, code in found.items()
    }


def linear(colour):
    return np.where(colour <= 0.04045, colour / 12.92, ((colour + 0.055) / 1.055) ** 2.4)


def contrast(one, other):
    dark, light = sorted(XYZ[1] @ linear(each) for each in (one, other))
    return (light + 0.05) / (dark + 0.05)


def lab(colour, sight):
    xyz = XYZ @ (np.array(SIGHT[sight]) @ linear(colour)).clip(0, 1) / XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def test_text_and_shapes_have_enough_contrast(colours):
    needs = [
        (ink, ground, TEXT)
        for ink in ("text", "muted", "alert", "focus", "3-ink", "1-ink")
        for ground in ("paper", "surface", "well")
    ]
    needs += [("text", "raised", TEXT), ("edge", "paper", SHAPES), ("control", "surface", SHAPES)]
    for index in range(RAMP.stop):
        # A box's title, its subtitle, and its chips.
        subtitle = 0.78 * colours["text"] + 0.22 * colours[f"{index}-fill"]
        colours[f"{index}-subtitle"] = colours[f"{index}-ink"] if index in RAMP else subtitle
        needs += [(f"{index}-{ink}", f"{index}-fill", TEXT) for ink in ("ink", "subtitle")]
        needs.append(("paper", f"{index}-ink", TEXT))
    ratios = {(a, b): (round(contrast(colours[a], colours[b]), 2), least) for a, b, least in needs}
    assert not {pair: ratio for pair, (ratio, least) in ratios.items() if ratio < least}


@pytest.mark.parametrize("sight", SIGHT)
def test_backends_differ_and_the_ramp_keeps_its_order(colours, sight):
    seen = {name: lab(colours[str(index)], sight) for name, index in backend_colours([]).items()}
    seen["alert"] = lab(colours["alert"], sight)
    gaps = {(a, b): round(np.linalg.norm(seen[a] - seen[b])) for a, b in combinations(seen, 2)}
    assert not {pair: gap for pair, gap in gaps.items() if gap < APART}
    lightness = [lab(colours[str(index)], sight)[0] for index in RAMP]
    assert len({np.sign(b - a) for a, b in pairwise(lightness)}) == 1
