import wave
from collections import Counter
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from PIL import Image
from pydantic import ValidationError
from scipy.signal import hilbert

from catlab.stimuli import Item
from catlab.stimuli.gratings import Gratings
from catlab.stimuli.structures import clouds
from catlab.stimuli.tones import Tones
from tests.support.stimuli import longest_run_in, seeds


@pytest.mark.parametrize(
    ("structure", "direction"),
    [("rb-x", (1, 0)), ("rb-y", (0, 1)), ("ii-positive", (1, 1)), ("ii-negative", (-1, 1))],
)
def test_a_structure_is_separable_in_its_own_direction_only(structure, direction):
    points = clouds(structure, 200)
    assert np.abs(points).max() < 1
    for other in ((1, 0), (0, 1), (1, 1), (-1, 1)):
        accuracy = np.mean(np.sign(points @ other) == [[-1], [1]])
        assert accuracy == 1 if other == direction else 0.2 < accuracy < 0.8


@settings(max_examples=5)
@given(seeds)
def test_lists_are_balanced_and_show_each_stimulus_equally_often(seed):
    for blocks in Tones(structure="ii-negative").lists(4, 6, np.random.default_rng(seed)):
        items = [item for block in blocks for item in block]
        assert all(sum(item.category == "A" for item in block) == 24 for block in blocks)
        assert set(Counter(item.id for item in items).values()) == {2}
        assert longest_run_in([item.category for item in items]) <= 6


def test_a_grating_has_its_frequency_and_tilt_and_fades_into_the_page():
    item = Item("g", {"frequency_cycles": 13, "orientation_deg": np.degrees(np.arctan2(5, 12))})
    pixels = np.asarray(Image.open(BytesIO(Gratings().render(item))).convert("L"), dtype=float)
    spectrum = np.abs(np.fft.rfft2(pixels - 128))
    assert np.unravel_index(spectrum.argmax(), spectrum.shape) == (5, 12)
    assert np.abs(pixels[[0, -1]] - 128).max() <= 2


def test_a_tone_has_its_centre_and_modulation():
    with wave.open(
        BytesIO(Tones().render(Item("t", {"centre_hz": 900, "modulation_hz": 40})))
    ) as f:
        samples, rate_hz = np.frombuffer(f.readframes(f.getnframes()), "<i2"), f.getframerate()
    assert (len(samples) / rate_hz, samples[0], samples[-1]) == (0.3, 0, 0)
    pitch_hz = (np.diff(np.unwrap(np.angle(hilbert(samples)))) * rate_hz / (2 * np.pi))[600:6600]
    assert (pitch_hz.mean(), np.ptp(pitch_hz)) == pytest.approx((900, 200), rel=0.01)
    assert np.abs(np.fft.rfft(pitch_hz - 900)).argmax() * rate_hz / len(pitch_hz) == 40


@pytest.mark.parametrize(
    ("family", "changes", "cause"),
    [
        (Gratings, {"frequency_cycles": (9, 3)}, "lower end first"),
        (Gratings, {"frequency_cycles": (9, 100)}, "pixels a cycle"),
        (Gratings, {"orientation_deg": (0, 180)}, "less than 180"),
        (Gratings, {"background": "#ffffff"}, "use a grey"),
        (Tones, {"centre_hz": (100, 900)}, "between 0 and"),
        (Tones, {"per_category": 4}, "twice per_category"),
    ],
)
def test_impossible_settings_are_explained(family, changes, cause):
    with pytest.raises(ValidationError, match=cause):
        family(**changes)
