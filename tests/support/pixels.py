"""Measures of the fribbles, taken from their pixels."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image

from catlab.stimuli import Item
from catlab.stimuli.fribbles import Fribbles
from catlab.stimuli.sheet import open_image


def pixel_rows(family: Fribbles, files: Sequence[bytes], reduction: int = 1) -> np.ndarray:
    images = (open_image(family, content).reduce(reduction) for content in files)
    return np.array([np.asarray(image).ravel() for image in images], np.float32)


def variance_explained(pixels: np.ndarray, labels: Sequence[object]) -> float:
    """The share of the pixels' total variance that lies between the labels' mean images."""
    centred, labelled = pixels - pixels.mean(axis=0), np.array(labels)
    groups = (centred[labelled == label] for label in set(labels))
    between = sum(len(rows) * np.square(rows.mean(axis=0)).sum(dtype=float) for rows in groups)
    return float(between / np.square(centred).sum(dtype=float))


def decoding_accuracy(pixels: np.ndarray, items: Sequence[Item]) -> float:
    """Of a ridge classifier of group, trained on odd bodies and tested on even, and the reverse."""
    groups = np.array([item.look["group"] for item in items])
    odd = np.array([item.look["body"] % 2 == 1 for item in items])
    right = 0
    for train in (odd, ~odd):
        centred = pixels - pixels[train].mean(axis=0)
        kernel = (centred @ centred[train].T).astype(float)
        ridge = 0.01 * kernel[train].diagonal().mean() * np.eye(train.sum())
        weights = np.linalg.solve(kernel[train] + ridge, np.eye(4)[groups[train]])
        right += ((kernel[~train] @ weights).argmax(axis=1) == groups[~train]).sum()
    return right / len(items)


def group_spread(pixels: np.ndarray, items: Sequence[Item]) -> tuple[float, float]:
    """How far groups differ in outline area (as a share), and in mean colour (in 8-bit levels)."""
    groups = np.array([item.look["group"] for item in items])
    areas, colours = [], []
    for group in range(4):
        rgb = pixels[groups == group].reshape(-1, 3)
        covered = np.abs(rgb - rgb[0]).max(axis=1) > 20
        areas.append(covered.mean())
        colours.append(rgb[covered].mean(axis=0, dtype=float))
    return float(np.ptp(areas) / np.mean(areas)), float(np.ptp(colours, axis=0).max())


def psnr_db(family: Fribbles, item: Item, content: bytes) -> float:
    """Over the object alone, since the empty page would flatter it."""
    on_object = np.asarray(Image.open(BytesIO(content)).getchannel("A")) > 0
    error = np.asarray(open_image(family, content), float) - np.asarray(family.draw(item))
    return float(10 * np.log10(255**2 / np.square(error[on_object]).mean()))
