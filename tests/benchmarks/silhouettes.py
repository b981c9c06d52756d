"""Accuracy and speed on silhouettes: `python tests/benchmarks/silhouettes.py [PART...]`.

The parts are `accuracy`, `real`, `calibration`, `scenes`, `building` and `zernike`; by default, all. The first two use
the real meshes and masks under RECOG_DATA; without it, `accuracy` uses generated objects. mahotas comes with the extra
`peers`. Times are wall times on one thread.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import attrs
import cv2
import faiss
import numpy as np
import trimesh
from threadpoolctl import threadpool_limits

import recog
from recog import synth
from recog.evaluation import evaluate
from recog.fitting.masks import generated
from recog.geometry import even_directions, rotation_angle, silhouette, upright_rotations, view_rotation
from recog.io import Reading, model_paths, read_model
from recog.silhouettes import mesh_of, zernike_moments
from recog.synth import Conditions, synthesize, write_samples

DATA = Path(os.environ["RECOG_DATA"]).resolve() if os.environ.get("RECOG_DATA") else None
CAMERA = recog.Camera(800, 800, 319.5, 239.5)
SMALL = Conditions(size=(320, 240), noise=0.5)


def peer_moments(*arguments, **options):
    from mahotas.features import zernike_moments

    return zernike_moments(*arguments, **options)


class NearestView:
    """The usual recipe: mahotas' Zernike magnitudes of the bounding disc, and the nearest of 614 views a mesh."""

    def __init__(self, library):
        self.names, codes = library.names, []
        for name in self.names:
            mesh = mesh_of(library[name])
            centre = (mesh.vertices.min(0) + mesh.vertices.max(0)) / 2
            scale = 120 / library[name].info["diameter"]
            for turn in upright_rotations(even_directions(614)):
                pose = recog.Pose(turn, scale=scale, origin=63.5 - scale * turn[:2] @ centre)
                codes.append(self.code(silhouette(mesh, pose, (128, 128)).view(np.uint8) * 255))
        self.codes = np.array(codes, np.float32)

    @staticmethod
    def code(mask):
        if (pixels := cv2.findNonZero(mask)) is None:
            return np.zeros(49)
        centre = pixels.reshape(-1, 2).mean(0)
        step = (np.linalg.norm(pixels.reshape(-1, 2) - centre, axis=1).max() + 0.5) / 64
        warp = np.c_[step * np.eye(2), centre - 63.5 * step]
        disc = cv2.warpAffine(mask, warp, (128, 128), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        return peer_moments(disc > 127, 64, degree=12)

    def name(self, paths):
        codes = np.array([self.code(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths], np.float32)
        return [self.names[row // 614] for row in faiss.knn(codes, self.codes, 1)[1][:, 0]]


def timed(function, *arguments, repeats=1):
    """The least milliseconds, and the result."""
    best = np.inf
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments)
        best = min(best, time.perf_counter() - start)
    return 1000 * best, result


def written(meshes, count, conditions):
    folder = Path(tempfile.mkdtemp(dir=".")) / "trial"
    samples = list(synthesize(meshes, count, 5, conditions))
    write_samples(samples, folder)
    return sorted((folder / "scenes").iterdir()), [sample.truth for sample in samples]


def searched(recognizer, scenes, camera=None):
    """Milliseconds a scene, and the results, after a pass that compiles and checks the library."""
    milliseconds, results = timed(lambda: [recognizer.result(scene, camera) for scene in scenes], repeats=2)
    return milliseconds / len(scenes), results


def meshes_in(name, *shapes):
    if DATA:
        return [read_model(path) for path in model_paths([DATA / name])]
    return [mesh for shape in shapes for mesh in synth.variants(shape, 5)]


def accuracy():
    aircraft = meshes_in("aircraft", synth.airliner, synth.fighter)
    parts = meshes_in("parts", synth.bracket, synth.crank)
    print(f"{'':44}named  posed  degrees     ms   mahotas: named     ms")
    for kind, meshes, trials in (
        ("aircraft", aircraft, {"ragged": SMALL, "a fifth hidden": attrs.evolve(SMALL, occlusion=0.2)}),
        ("parts", parts, {"with a camera": Conditions(camera=CAMERA, extent=(0.3, 0.6))}),
    ):
        library = recog.Library.build(meshes)
        peer = NearestView(library)
        for label, conditions in trials.items():
            paths, truth = written(meshes, 1000, conditions)
            peer_ms, names = timed(peer.name, paths)
            peer_named = np.mean([name == each.detections[0].model for name, each in zip(names, truth, strict=True)])
            for estimator in ("phase", "pps") if conditions is SMALL else ("phase",):
                ms, results = searched(recog.Recognizer(library, [estimator]), paths, conditions.camera)
                got = evaluate(truth, results, library, camera=conditions.camera).summary
                title = f"{len(meshes)} {kind}, {label}, {estimator}"
                figures = f"{got['accuracy']:6.1%} {got['posed']:6.1%} {got['median_degrees']:8.2f} {ms:6.2f}"
                print(f"{title:43}{figures} {peer_named:16.1%} {peer_ms / len(paths):6.2f}", flush=True)

    recognizer = recog.Recognizer(recog.Library.build((aircraft + parts)[::2]))
    for label, conditions in {
        "ragged": SMALL,
        "clean": attrs.evolve(SMALL, noise=0),
        "clean, 25 to 70 pixels across": attrs.evolve(SMALL, noise=0, extent=(0.1, 0.3)),
    }.items():
        ms, results = searched(recognizer, written((aircraft + parts)[1::2], 400, conditions)[0])
        print(
            f"unknown objects, {label}: {np.mean([bool(each.detections) for each in results]):.1%} found, {ms:.1f} ms"
        )


def posed_views(name, folder, rows):
    masks = tuple(cv2.imread(str(folder / row["image"]), cv2.IMREAD_GRAYSCALE) > 127 for row in rows)
    angles = [[float(row[angle]) for row in rows] for angle in ("elevation", "azimuth", "roll")]
    return recog.PosedViews(name, masks, view_rotation(*angles))


def real():
    if not DATA:
        return print("real: needs RECOG_DATA")
    library, scene = recog.Library.build([DATA / "lmo/models"]), DATA / "lmo/test/000002"
    poses, facts, cameras = (json.loads((scene / f"scene_{x}.json").read_text()) for x in ("gt", "gt_info", "camera"))
    recognizer, rows = recog.Recognizer(library, min_score=0, reading=Reading(rough_masks=True)), []
    for image, objects in poses.items():
        camera = recog.Camera(*np.array(cameras[image]["cam_K"])[[0, 4, 2, 5]])
        for k, (true, fact) in enumerate(zip(objects, facts[image], strict=True)):
            if fact["visib_fract"] >= 0.7:
                best, *_ = recognizer.find(scene / f"mask_visib/{int(image):06}_{k:06}.png", camera)
                rows.append((fact["visib_fract"], best.model == f"obj_{true['obj_id']:06}", best.score >= 0.5))
    for least in 0.7, 0.9:
        right, accepted = np.array([row[1:] for row in rows if row[0] >= least]).T
        by_default = f"by default {np.mean(right & accepted):.1%} right and {np.mean(~right & accepted):.1%} wrong"
        print(f"LM-O, {len(right)} masks at least {least:.0%} visible: best guess {right.mean():.1%}; {by_default}")

    views = list(csv.DictReader((DATA / "dino/views.csv").read_text().splitlines()))
    recognizer = recog.Recognizer(recog.Library.build([posed_views("dino", DATA / "dino", views[::3])]))
    others = posed_views("others", DATA / "dino", views[1::3] + views[2::3])
    found = zip(map(recognizer.find, others.masks), others.rotations, strict=True)
    errors = [rotation_angle(best[0].pose.rotation, rotation) if best else 180 for best, rotation in found]
    return print(f"dino: {np.less(errors, 5).mean():.1%} within 5 degrees, median {np.median(errors):.2f}")


def calibration():
    """On scenes like those that the weights were fitted on, but of other objects. Half show nothing known."""
    rows = {False: [], True: []}
    for library, made in generated(seed=1, scenes=3000):
        found = recog.Recognizer(library, min_score=0).find(made.scene)
        for best in [each for each in found if each.instance == 0][:1]:
            offered = (each for each in (best, *best.alternatives) if each.model == made.model)
            right = any(made.shows(mesh_of(library[each.model]), each.pose) for each in offered)
            rows[made.scene.regions[0].rough].append((best.score, right))
    print(f"{'score':14}{'plain masks':>12}  mean  right{'rough masks':>14}  mean  right")
    for low, high in pairwise([0, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 1]):
        bands = [np.reshape([row for row in each if low < row[0] <= high], (-1, 2)) for each in rows.values()]
        cells = [f"{len(band):12} {band[:, 0].mean():5.2f} {band[:, 1].mean():6.2f}" for band in bands]
        print(f"{low:4.2f} to {high:4.2f}  " + "  ".join(cells))


def command_ms(paths, *options):
    """What a further scene adds to `recog find`."""
    call = [sys.executable, "-m", "recog", "find", "library", "--jobs", "1", *options]
    one, many = (
        timed(lambda s=scenes: subprocess.run([*call, s], check=True, capture_output=True), repeats=3)[0]
        for scenes in (paths[0], paths[0].parent)
    )
    return (many - one) / (len(paths) - 1)


def scenes():
    meshes = synth.demo_meshes()
    library = recog.Library.build(meshes)
    library.save("library", force=True)
    recognizer = recog.Recognizer(library)
    print(f"{'ms a scene':28}decoding   array    file  command  named")
    for size, count in ((64, 64), 600), ((320, 240), 600), ((640, 480), 600), ((1920, 1080), 150), ((4000, 3000), 30):
        paths, truth = written(meshes, count, Conditions(size=size, extent=(0.7, 0.9)))
        decoding, masks = timed(lambda paths=paths: [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths])
        (array, _), (file, results) = searched(recognizer, masks), searched(recognizer, paths)
        named = evaluate(truth, results, library).summary["accuracy"]
        times = f"{decoding / count:8.2f}{array:8.2f}{file:8.2f}{command_ms(paths):9.2f}"
        print(f"{f'mask, {size[0]} x {size[1]}':28}{times}{named:7.1%}", flush=True)

    cells = [sample.data for sample in synthesize(meshes, 180, 5, Conditions(size=(213, 240), extent=(0.7, 0.85)))]
    trays = [np.block([cells[k : k + 3], cells[k + 3 : k + 6]]) for k in range(0, len(cells), 6)]
    noise = np.random.default_rng(0).normal(0, 4, trays[0].shape)
    light = np.linspace(170, 235, trays[0].shape[1])
    photographs = [np.uint8(light * (1 - 0.8 * cv2.GaussianBlur(np.float32(t), (0, 0), 0.8)) + noise) for t in trays]
    for label, pictures in ("six objects, as a mask", trays), ("six, as a photograph", photographs):
        ms, results = searched(recognizer, pictures)
        named = np.mean([len({found.model for found in each.detections}) / 6 for each in results])
        print(f"{label:36}{ms:8.2f}{named:24.1%}")


def building():
    recog.Library.build(synth.demo_meshes()[:1])
    for sections in 22, 70, 224, 708:
        ring = trimesh.creation.torus(3, 1, sections, sections)
        bumps = 1 + 0.1 * np.sin(ring.vertices @ [[2.0], [1.3], [0.7]])
        mesh = recog.Mesh("ring", ring.vertices * bumps, np.array(ring.faces))
        print(f"building {len(mesh.faces):,} faces: {timed(recog.Library.build, [mesh])[0] / 1000:.2f} s", flush=True)


def zernike():
    for side, order in (128, 12), (128, 40), (512, 12):
        mask = next(synthesize(synth.teapot(), 1, 2, Conditions(size=(side, side), extent=(0.95, 0.95)))).data
        ours, _ = timed(zernike_moments, mask, order, repeats=50)
        theirs, _ = timed(peer_moments, mask, side // 2, order, repeats=5)
        print(
            f"Zernike, {side} px, order {order}: {ours:.3f} ms; mahotas {theirs:.1f} ms, {theirs / ours:.0f} times that"
        )


PARTS = {part.__name__: part for part in (accuracy, real, calibration, scenes, building, zernike)}

if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        os.chdir(scratch)
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
