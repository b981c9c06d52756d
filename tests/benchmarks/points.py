"""Point models: `python tests/benchmarks/points.py [PART...]`.

The parts are `accuracy`, `size`, `ranges`, `starts` and `photographs`; by default, all. Times are CPU time on one
thread, through the Python API. The peers need the extra `peers`; `photographs` needs RECOG_DATA to hold cmu/house.csv
and cmu/house/.
An object counts as found if its points are predicted within 1.5 % of its diagonal, on average.
"""

import argparse
import os
import tempfile
from functools import cache, partial
from pathlib import Path
from time import process_time
from unittest import mock

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_limits

import recog
from recog.geometry import rotation_angle, view_rotation
from recog.points import search
from recog.score.point_ranges import valid_views

POINTS = 30
rng = np.random.default_rng(20)


def new_shape():
    return rng.uniform(-150, 150, (POINTS, 3)) * rng.uniform(0.5, 1, 3)


def new_view(shape):
    return shape @ Rotation.random(None, rng).as_matrix()[:2].T * rng.uniform(0.9, 1.2)


def spoiled(view, missing, strays):
    seen = rng.permutation(view)[missing:] + rng.normal(0, 1, (POINTS - missing, 2))
    return rng.permutation(np.r_[seen, rng.uniform(view.min(0) - 20, view.max(0) + 20, (strays, 2))])


def reference_views(shape, count):
    return shape @ view_rotation([0, 5, 35], [0, 35, 5])[:count, :2].swapaxes(1, 2)


def timed(function, items):
    """The answers, and milliseconds for each, after one call that may compile."""
    function(items[0])
    start = process_time()
    answers = list(map(function, items))
    return answers, (process_time() - start) / len(items) * 1e3


def error(predicted, truth):
    return np.linalg.norm(np.array(predicted) - truth, axis=1).mean()


def is_found(predictions, truth):
    return any(error(each, truth) < 0.015 * np.linalg.norm(np.ptp(truth, axis=0)) for each in predictions)


def predictions(recognizer, scene):
    return [list(found.points.values()) for found in recognizer.find(scene)]


@cache
def built(models, views):
    shapes = [new_shape() for _ in range(models)]
    sources = [recog.ReferenceViews(str(k), (recog.Aspect(reference_views(s, views)),)) for k, s in enumerate(shapes)]
    recog.Library.build(sources[0])
    start = process_time()
    library = recog.Library.build(sources, estimators=["slnn"], jobs=1)
    seconds = process_time() - start
    with tempfile.TemporaryDirectory() as folder:
        library.save(path := Path(folder, "library"))
        size = path.stat().st_size / 1e6
    print(f"built {models} models of {views} views: {seconds / models:.2f} s and {size / models:.1f} MB each")
    return library, shapes


def graph_matching(case):
    """Reweighted random walks on the distances between points, told the model; then a robust fit of the views."""
    import pygmtools

    references, scene = case
    basis, fits = np.c_[*references, np.ones(POINTS)], []
    for reference in references:
        known, seen = (cdist(each, each).astype(np.float32) for each in (reference, scene))
        agreement = np.exp(-50 * np.subtract.outer(seen / seen.mean(), known / known.mean()) ** 2)
        affinity = agreement.transpose(0, 2, 1, 3).reshape(POINTS * len(scene), -1)
        paired = scene[pygmtools.hungarian(pygmtools.rrwm(affinity, POINTS, len(scene))).argmax(1)]
        kept = np.arange(POINTS)
        for count in range(POINTS, POINTS // 2, -1):
            fit = basis @ np.linalg.lstsq(basis[kept], paired[kept], 1e-4)[0]
            kept = np.linalg.norm(fit - paired, axis=1).argsort()[:count]
        fits.append(fit)
    return fits


def accuracy():
    for models, views, missing, strays in [
        (1, 3, 9, 30),
        (100, 3, 9, 30),
        (100, 3, 3, 10),
        (20, 2, 3, 10),
        (20, 2, 9, 30),
    ]:
        library, shapes = built(models, views)
        shown = [shapes[k] for k in rng.integers(models, size=100)]
        truths = [new_view(shape) for shape in shown]
        scenes = [spoiled(truth, missing, strays) for truth in truths]
        strangers = [spoiled(new_view(new_shape()), missing, strays) for _ in range(25)]
        print(f"{models} models of {views} views; {missing} of {POINTS} points missing, {strays} strays, 1 px of noise")
        for estimator in ("svd", "slnn"):
            find = partial(predictions, recog.Recognizer(library, estimator))
            (answers, cost), (phantoms, idle) = timed(find, scenes), timed(find, strangers)
            found = np.mean(list(map(is_found, answers, truths)))
            unknown = f"unknown objects: {sum(map(bool, phantoms))} of {len(strangers)} accepted, {idle:.1f} ms"
            print(f"  {estimator:8} {found:4.0%} found, {cost:5.1f} ms; {unknown}")
        cases = [(reference_views(shape, views), scene) for shape, scene in zip(shown[:10], scenes, strict=False)]
        answers, cost = timed(graph_matching, cases)
        print(f"  pygmtools {sum(map(is_found, answers, truths))} of {len(cases)} found, {cost:5.1f} ms")


def size():
    library, shapes = built(100, 3)
    find = partial(predictions, recog.Recognizer(library))
    print("points  strays alone, ms  objects of 40 points  found  ms")
    for count in (10, 40, 200, 1000, 2000):
        _, idle = timed(find, [rng.uniform(0, 45 * count**0.5, (count, 2))])
        truths = [new_view(shapes[k]) + np.multiply(divmod(k, 7), 420) for k in range(max(count // 40, 1))]
        (answers,), cost = timed(find, [np.concatenate([spoiled(truth, 5, 15) for truth in truths])])
        found = sum(is_found(answers, truth) for truth in truths)
        print(f"{count:6}  {idle:16.1f}" + f"  {len(truths):20}  {found:5}  {cost:.1f}" * (count >= 40))
    camera = recog.Camera(800, 800, 320, 240)
    clouds = recog.Library.build(recog.PointCloud("cloud", shapes[0]))
    views = [camera.project(shapes[0] @ turn + (0, 0, 900)) for turn in Rotation.random(50, rng).as_matrix()]
    named = [{str(row): point for row, point in enumerate(view)} for view in views]
    for estimator in ("svd", "slnn", "pnp"):
        _, cost = timed(partial(recog.Recognizer(clouds, estimator).find, camera=camera), named)
        print(f"named 3-D points with a camera, {estimator}: {cost:.2f} ms")


def range_test(passed, applied, *arguments):
    """Records what the test says, and passes every view unless it is `applied`."""
    valid = valid_views(*arguments)
    passed += valid.tolist() if applied else []
    return valid | (not applied)


def ranges():
    """Objects cut by a straight line, with and without the range test."""
    rng = np.random.default_rng(77)
    print("landmarks  seen  strays  views rejected  found with  without")
    for count, shown, missing, strays in [(30, 15, 0, 0), (30, 20, 2, 15), (40, 24, 3, 20), (100, 35, 0, 0)]:
        shapes = [rng.uniform(-150, 150, (count, 3)) * rng.uniform(0.3, 1, 3) for _ in range(4)]
        aspects = [recog.Aspect(reference_views(shape, 2 + k % 2)) for k, shape in enumerate(shapes)]
        library = recog.Library.build([recog.ReferenceViews(str(k), (each,)) for k, each in enumerate(aspects)], jobs=1)
        recognizer, passed, found = recog.Recognizer(library), [], {True: 0, False: 0}
        for shape in shapes * 15:
            truth = shape @ Rotation.random(None, rng).as_matrix()[:2].T
            seen = rng.permutation(truth[(truth @ rng.normal(size=2)).argsort()[:shown]])[missing:]
            scene = np.r_[seen + rng.normal(0, 0.5, seen.shape), rng.uniform(seen.min(0), seen.max(0), (strays, 2))]
            for applied in found:
                with mock.patch.object(search, "valid_views", partial(range_test, passed, applied)):
                    found[applied] += is_found(predictions(recognizer, scene), truth)
        rejected = f"{passed.count(False)} of {len(passed)}"
        print(f"{count:9}  {shown - missing:4}  {strays:6}  {rejected:>14}  {found[True]:10}  {found[False]:7}")


def starts():
    """Refining a pose that is also 5 % too large, and shifted by a fifth of the object's radius."""
    rng = np.random.default_rng(78)
    shape = rng.uniform(-100, 100, (POINTS, 3))
    recognizer = recog.Recognizer(recog.Library.build(recog.PointCloud("cloud", shape)))
    for degrees in (10, 20):
        recovered = 0
        for truth in Rotation.random(100, rng).as_matrix():
            view, axis, shift = shape @ truth[:2].T, rng.normal(size=3), rng.normal(size=2)
            seen = rng.permutation(view)[5:] + rng.normal(0, 0.5, (POINTS - 5, 2))
            turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * np.radians(degrees)).as_matrix()
            origin = shift / np.linalg.norm(shift) * 0.2 * np.linalg.norm(view.std(0))
            start = recog.Detection("cloud", pose=recog.Pose(turn @ truth, scale=1.05, origin=origin))
            refined = recognizer.refine(np.r_[seen, rng.uniform(view.min(0), view.max(0), (15, 2))], start)
            recovered += any(rotation_angle(each.pose.rotation, truth) < 2 for each in refined)
        print(f"from {degrees} degrees off: {recovered} of 100 recovered")


def sift(references, picture):
    """OpenCV's SIFT, with the homography from the reference that has more inliers."""
    corners, codes = cv2.SIFT_create().detectAndCompute(picture, None)
    fits = []
    for landmarks, known, known_codes in references:
        pairs = cv2.BFMatcher().knnMatch(known_codes, codes, 2)
        good = [(known[a.queryIdx].pt, corners[a.trainIdx].pt) for a, b in pairs if a.distance < 0.7 * b.distance]
        homography, inliers = cv2.findHomography(*np.swapaxes(good, 0, 1), cv2.USAC_MAGSAC, 5)
        fits.append((inliers.sum(), cv2.perspectiveTransform(landmarks[None], homography)))
    return max(fits, key=lambda fit: fit[0])[1]


def photographs():
    if "RECOG_DATA" not in os.environ:
        print("photographs: skipped, since RECOG_DATA is not set")
        return
    folder = Path(os.environ["RECOG_DATA"], "cmu")
    frames = np.loadtxt(folder / "house.csv", delimiter=",", skiprows=1)[:, 2:].reshape(-1, POINTS, 2)
    pictures = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(folder.glob("house/*.png"))]
    chosen = [15, 85]
    model = recog.ReferenceViews(
        "house", (recog.Aspect(frames[chosen], photographs=tuple(pictures[k] for k in chosen)),)
    )
    (library,), cost = timed(recog.Library.build, [model])
    print(f"built the house from two photographs: {cost:.0f} ms")
    known = [(frames[k], *cv2.SIFT_create().detectAndCompute(pictures[k], None)) for k in chosen]
    recognizer = recog.Recognizer(library)
    ways = {
        "recog": lambda picture: predictions(recognizer, recog.Scene(photograph=picture)),
        "SIFT": partial(sift, known),
    }
    for zoom, step in ((1, 3), (5, 30)):
        scenes, truths = [], []
        for frame, picture in zip(frames[1::step], pictures[1::step], strict=True):
            warp = cv2.getRotationMatrix2D((280, 200), rng.uniform(0, 360), 0.9) + np.array([[0, 0, 40], [0, 0, 120]])
            scenes.append(cv2.warpAffine(picture, warp * zoom, (640 * zoom,) * 2))
            truths.append(np.c_[frame, np.ones(POINTS)] @ warp.T * zoom)
        for name, way in ways.items():
            answers, cost = timed(way, scenes)
            errors = [error(each[0], truth) / zoom for each, truth in zip(answers, truths, strict=True) if len(each)]
            found = f"{sum(map(is_found, answers, truths))} of {len(scenes)} found"
            print(f"  {640 * zoom} px, {name:5}: {found}, median error {np.median(errors):.2f} px, {cost:.0f} ms")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, size, ranges, starts, photographs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for name in parser.parse_args().parts or parts:
            parts[name]()
