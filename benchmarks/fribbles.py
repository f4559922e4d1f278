"""The cost, size and salience of the main study's images. Run: python -m benchmarks.fribbles"""

import time

import numpy as np

from catlab.stimuli.fribbles import Fribbles
from tests.support.pixels import (
    decoding_accuracy,
    group_spread,
    pixel_rows,
    psnr_db,
    variance_explained,
)


def main() -> None:
    family, rng = Fribbles(), np.random.default_rng(1)
    shown = [item for blocks in family.lists(10, 11, rng)[:2] for block in blocks for item in block]
    started_s = time.process_time()
    files, mask = [family.render(item) for item in shown], family.render_mask()
    print(
        f"{len(files)} images and the mask, from cold: {time.process_time() - started_s:.1f} CPU s"
    )
    size_mb = (max(sum(map(len, files[:160])), sum(map(len, files[160:]))) + len(mask)) / 1e6
    print(f"A participant's 160 images and the mask: {size_mb:.2f} MB")
    worst_db = min(psnr_db(family, *pair) for pair in zip(shown[:32], files, strict=False))
    print(f"Lowest PSNR on the object, of 32 images: {worst_db:.1f} dB")
    accuracy = decoding_accuracy(pixel_rows(family, files, 4), shown)
    print(f"Group decoded from pixels, on held-out bodies: {accuracy:.1%} of {len(shown)}")

    crossed = family.items(rng)
    pixels = pixel_rows(family, [family.render(item) for item in crossed])
    body = variance_explained(pixels, [item.features["body"] for item in crossed])
    group = variance_explained(pixels, [item.subtle["group"] for item in crossed])
    print(f"Pixel variance explained: body {body:.1%}, group {group:.1%}, ratio {body / group:.1f}")
    area, colour = group_spread(pixels, crossed)
    print(f"Groups differ by at most {area:.1%} in area and {colour:.1f} of 255 in mean colour")


if __name__ == "__main__":
    main()
