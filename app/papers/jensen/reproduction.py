"""Both panels of Jensen & Altschul's Figure 1, from real runs of the classifier."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from catlab.app.papers.jensen import image_classifier
from catlab.app.papers.jensen.labelled_images import Labelled, images_in_folder
from catlab.app.report.section import Section
from catlab.stimuli.patterns import Patterns

TITLE = "Jensen & Altschul: two perils of binary categorization"
SOURCE = "a folder with a sub-folder of images for each category"

CATEGORIES, IMAGES_EACH = 40, 40
SIDE_PX = 128


def reproduce(source: Path | None, seed: int) -> list[Section]:
    """Runs the classifier and both simulations, on a folder of images or on generated tiles."""
    labelled = images_in_folder(source) if source else generated_images(CATEGORIES, IMAGES_EACH)
    images = image_classifier.read_images(labelled, seed)
    outcome = images.classify()
    origin = (
        f"The images are those in {source.name}."
        if source
        else "The paper used the photographs of Caltech-101. These images are catlab's generated "
        "tiles, so the curves can agree with the paper's in shape, but not in value."
    )
    verdict = image_classifier.verdict_section(images, outcome)
    first = replace(verdict, title="The classifier", prose=[origin, verdict.prose[0]])
    return [first, *image_classifier.simulation_sections(images, outcome)]


def generated_images(categories: int, each: int) -> list[Labelled]:
    """Generates tiles, in a fixed random order, lest the first ten categories be the easiest."""
    family = Patterns(
        category_count=categories,
        held_out=each,
        most_straying=0.8,
        width_px=SIDE_PX,
        height_px=SIDE_PX,
    )
    rng = np.random.default_rng(0)
    items = family.items(rng)
    return [
        (str(items[place].category), partial(family.draw, items[place]))
        for place in rng.permutation(len(items))
    ]
