"""Stores a small library of the current format, which every later release must open: python tests/core/stored/make.py

Run it once for a new format, before that is released, and keep the files of earlier formats.
"""

import lzma
import tempfile
from pathlib import Path

import attrs
import numpy as np

import recog
from recog.geometry import silhouette, view_rotation
from recog.library.format import VERSION
from recog.synth.shapes import bracket, crank

HERE = Path(__file__).parent
CONSTELLATION = np.random.default_rng(0).uniform(-50, 50, (12, 3)).round(1)

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "library"
        rotations = view_rotation(25, [30, 50, 120])
        masks = [silhouette(crank(), recog.Pose(each, scale=1.2, origin=(160, 160)), (320, 320)) for each in rotations]
        views = recog.PosedViews("crank", tuple(masks), rotations)
        plain = bracket()
        coloured = attrs.evolve(plain, colours=np.where(plain.vertices > plain.vertices.mean(0), 220, 40))
        recog.Library.build([coloured, views, recog.PointCloud("constellation", CONSTELLATION)]).save(path)
        size = (HERE / f"format-{VERSION}.recog.xz").write_bytes(lzma.compress(path.read_bytes(), preset=9))
    np.savetxt(HERE / "constellation.csv", CONSTELLATION, "%g", ",")
    print(f"{size / 1e6:.2f} MB")
