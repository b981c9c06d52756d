"""Accuracy and speed on photographs: `python tests/benchmarks/photographs.py [PART...]`.

The parts are `lmo`, `unnamed`, `bench`, `sorter`, `calibration` and `scaling`; by default, all. Save for the last two,
they need RECOG_DATA. `dinov2` runs only when it is named. Times are wall times on one thread, without reading files.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import attrs
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import recog
from recog.evaluation import evaluate
from recog.evaluation.truth import read_truth
from recog.fitting.photographs import generated_trials
from recog.io import Reading, as_scene, scene_entries
from recog.scene import Box
from recog.synth import Conditions, synthesize
from recog.synth.objects import random_object

DATA = Path(os.environ["RECOG_DATA"]).resolve() if os.environ.get("RECOG_DATA") else None


def timed(recognizer, scenes):
    """Results, and the mean milliseconds of all but the first, which may compile."""
    results = [recognizer.result(scenes[0])]
    started = time.perf_counter()
    results += map(recognizer.result, scenes[1:])
    return results, 1000 * (time.perf_counter() - started) / (len(scenes) - 1)


def lmo_scenes(least_visible):
    """Each picture with the masks of objects so visible, labelled with their true models."""
    folder = DATA / "lmo/test/000002"
    poses, facts = (json.loads((folder / f"scene_{name}.json").read_text()) for name in ("gt", "gt_info"))
    for entry in scene_entries(folder):
        scene, key = entry.load(), str(entry.image_id)
        wanted = {
            k: f"obj_{pose['obj_id']:06d}"
            for k, pose in enumerate(poses[key])
            if facts[key][k]["visib_fract"] >= least_visible
        }
        regions = [attrs.evolve(each, label=wanted[each.instance]) for each in scene.regions if each.instance in wanted]
        yield attrs.evolve(scene, regions=tuple(regions)), list(wanted.values())


def lmo(scorer="logistic"):
    """BOP's task: the pose of each object that is at least a tenth visible, whose model is known."""
    library, plain = (recog.Library.build(DATA / "lmo" / name) for name in ("models_coloured", "models"))

    def boxed(scene, _):
        boxes = (Box(each.x, each.y, *each.mask.shape[::-1], each.label, each.instance) for each in scene.regions)
        return attrs.evolve(scene, regions=(), boxes=tuple(boxes))

    def whole(scene, names):
        return attrs.evolve(scene, regions=(), masked=False, targets=dict.fromkeys(names, 1))

    every, rows = (
        list(lmo_scenes(0.1)),
        {
            "masks alone": (library, lambda scene, _: attrs.evolve(scene, photograph=None), {}, 2),
            "photograph and masks": (library, lambda scene, _: scene, {}, 2),
            "the same, meshes without colours": (plain, lambda scene, _: scene, {}, 2),
            "photograph and boxes": (library, boxed, {}, 4),
            "photograph alone": (library, whole, {"distance": (300, 1600)}, 4),
        },
    )
    for name, (models, given, options, step) in list(rows.items())[0 if scorer == "logistic" else -1 :]:
        pictures = every[1::step]  # the others were looked at while the search was designed
        results, ms = timed(
            recog.Recognizer(models, min_score=0, scorer=scorer, **options), [given(*each) for each in pictures]
        )
        mssd, mspd = bop_recalls(pictures, results, models)
        print(f"LM-O, {name}: MSSD {mssd:.1%}, MSPD {mspd:.1%}, {ms:.0f} ms for each of {len(pictures)} pictures")


def bop_recalls(pictures, results, library):
    ids = [(scene.image_id, int(name[4:])) for scene, names in pictures for name in names]
    with tempfile.TemporaryDirectory() as folder:
        targets = Path(folder, "targets.json")
        targets.write_text(
            json.dumps([{"scene_id": 2, "im_id": im, "obj_id": obj, "inst_count": 1} for im, obj in ids])
        )
        facts = DATA / "lmo/models/models_info.json"
        summary = evaluate(DATA / "lmo/test/000002", results, library, models_info=facts, targets=targets).summary
    return summary["mssd_recall"], summary["mspd_recall"]


def unnamed():
    """Masks of objects at least 70 % visible, without names. Each picture's library lacks two of the eight, in turn."""
    library, scenes = recog.Library.build(DATA / "lmo/models_coloured"), list(lmo_scenes(0.7))[1::2]
    for with_photograph in False, True:
        right = given = wanted = 0
        for turn in range(4):
            known = [name for k, name in enumerate(library.names) if k % 4 != turn]
            recognizer = recog.Recognizer(library, models=known)
            for scene, _ in scenes[turn::4]:
                truth = {region.instance: region.label for region in scene.regions}
                regions = tuple(attrs.evolve(region, label=None) for region in scene.regions)
                found = recognizer.find(
                    attrs.evolve(scene, regions=regions, photograph=scene.photograph if with_photograph else None)
                )
                right, given = right + sum(truth[each.instance] == each.model for each in found), given + len(found)
                wanted += sum(name in known for name in truth.values())
        print(f"LM-O, unnamed masks, {with_photograph=}: recall {right / wanted:.1%}, precision {right / given:.1%}")


def bench():
    """Whole pictures of parts among unknown ones: with only the camera known, and then with the table too."""
    for name, step, options in ("bench", 2, {}), ("bench", 2, {"resting": True}), ("pile", 1, {"distance": (300, 480)}):
        library, folder = recog.Library.build(DATA / name / "models"), DATA / name / "test/000001"
        truth, which = read_truth(folder), slice(step - 1, None, step)
        results, ms = timed(
            recog.Recognizer(library, **options), [each.load() for each in scene_entries(folder)][which]
        )
        truth = attrs.evolve(truth, scenes=truth.scenes[which], cameras=truth.cameras[which])
        summary = evaluate(truth, results, library).summary
        figures = f"named {summary['accuracy']:.1%}, posed {summary['posed']:.1%}, precision {summary['precision']:.1%}"
        print(f"{name}, {options}: {figures}, {ms:.0f} ms a picture")


def scaling():
    """One generated picture, against ten times the models and at ten times the pixels. Views are drawn beforehand."""
    rng, camera = np.random.default_rng(5), recog.Camera(700, 700, 319.5, 239.5)
    meshes = [attrs.evolve(random_object(f"part{k}", rng), colours=None) for k in range(100)]
    (sample,) = synthesize(meshes[0], 1, conditions=Conditions(photograph=True, camera=camera, clutter=4))
    library = recog.Library.build(meshes)
    for count, zoom in (10, 1), (100, 1), (10, 10**0.5):
        picture = cv2.resize(sample.data, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        scene = as_scene(picture, recog.Camera(700 * zoom, 700 * zoom, 320 * zoom - 0.5, 240 * zoom - 0.5))
        _, ms = timed(recog.Recognizer(library, models=[mesh.name for mesh in meshes[:count]]), [scene] * 3)
        print(f"{count} models, {picture.shape[1]} x {picture.shape[0]}: {ms:.0f} ms")


def sorter(scorer="logistic"):
    """Tight crops of bricks, without a camera: the best guess among 53, for every fourth picture."""
    paths = sorted(DATA.glob("sorter/images/*/*.jpg"))[1::4]
    recognizer = recog.Recognizer(recog.Library.build(DATA / "sorter/models"), min_score=0, scorer=scorer)
    results, ms = timed(recognizer, [as_scene(path, reading=Reading(kind="photograph")) for path in paths])
    named = [
        each.model == path.parent.name
        for path, result in zip(paths, results, strict=True)
        for each in result.detections[:1]
    ]
    print(f"sorter: named {sum(named) / len(paths):.1%}, {ms:.0f} ms a picture")


def dinov2():
    """Whole LM-O pictures and the bricks again, with that scorer."""
    lmo("dinov2")
    sorter("dinov2")


def calibration(scenes=40):
    """How often detections of each score name an object that is there, on generated scenes of a seed not fitted on."""
    found = {"with masks": [], "without": []}
    for trial in generated_trials(777, scenes):
        recognizer = recog.Recognizer(trial.library, min_score=0.1)
        for scene, truths in trial.scenes:
            for each in recognizer.find(scene):
                offered = {one.model for one in (each, *each.alternatives)}
                found["with masks"].append((each.score, truths[each.instance].mesh.name in offered))
            for each in recognizer.find(attrs.evolve(scene, regions=(), masked=False)):
                pairs = [
                    (one, truth)
                    for one in (each, *each.alternatives)
                    for truth in truths
                    if truth.mesh.name == one.model
                ]
                found["without"].append(
                    (each.score, any(truth.qualities([one.pose], scene.camera)[0] > 0.4 for one, truth in pairs))
                )
    for name, pairs in found.items():
        scores, right = np.array(pairs).T
        bands = np.digitize(scores, [0.3, 0.5, 0.8, 0.95])
        cells = [
            f"{scores[bands == k].mean():.2f}: {right[bands == k].mean():.0%} of {(bands == k).sum()}"
            for k in np.unique(bands)
        ]
        print(f"mean score and share right, {name}: {'; '.join(cells)}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parts = {part.__name__: part for part in (lmo, unnamed, bench, sorter, calibration, scaling, dinov2)}
    for name in sys.argv[1:] or (list(parts)[:-1] if DATA else ["calibration", "scaling"]):
        with threadpool_limits(1):
            parts[name]()
