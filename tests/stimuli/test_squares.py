import numpy as np

from catlab.stimuli.sheet import open_image
from catlab.stimuli.squares import Squares

RNG = np.random.default_rng(0)


def test_a_square_is_as_large_as_its_size_says():
    family = Squares(width_px=150, height_px=120)
    widths = {}
    for item in family.items(RNG):
        inked = np.asarray(open_image(family, family.render(item)).convert("L")) < 250
        widths[item.features["size"]] = inked.any(axis=0).sum()
    assert (np.diff([widths[size] for size in sorted(widths)]) > 0).all()
