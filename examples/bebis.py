"""The experiments of Bebis, Georgiopoulos and Bhatia, "Learning Orthographic Transformations for Object Recognition".

    python examples/bebis.py [TABLE]

TABLE is a CSV file with a header, then the columns view, point, x and y in that order: landmarks of a real object
in three views or more. The first and the last become the reference views.
Without it, a generated object in noisy perspective stands in.
"""

import argparse
import csv
import timeit
from collections import defaultdict
from time import process_time

import numpy as np

import recog
from recog.geometry import view_rotation
from recog.points import (
    parameter_ranges,
    preconditioner,
    principal_components,
    sample_views,
    training_views,
    unit_square,
    view_bases,
)
from recog_plugins.slnn import Slnn

rng = np.random.default_rng(0)
BOX = np.array([(x, y, z) for x in (-1, 1) for y in (-0.7, 0.7) for z in (-0.5, 0.5)])
OBJECTS = {
    "hut": np.r_[BOX, [(-1, 0, 1.1), (1, 0, 1.1)]],
    "step": np.r_[BOX, [(x, y, z) for x, z in ((0, 0.5), (0, 1.2), (1, 1.2)) for y in (-0.7, 0.7)]],
}
TRIALS = 500


def table(title, header, rows):
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")


def in_unit_square(view):
    corner, side = unit_square(view)
    return (view - corner) / side


def original_basis(references):
    return view_bases(np.array([in_unit_square(view) for view in references]))[0]


def preconditioned(basis):
    return basis @ preconditioner(basis)


def network(basis, **options):
    return Slnn(**options).train([training_views(basis, Slnn().views)])[0]


def predict(net, view):
    """Parameters (4, 2): the network gets x, and then y."""
    return (view.T @ net.weights + net.bias).T


def random_view(basis):
    """A random combination of the reference views, in a random square within the unit square."""
    side = rng.uniform(0.5, 1)
    return in_unit_square(basis @ rng.normal(size=(4, 2))) * side + rng.uniform(0, 1 - side, 2)


def ranges_table(title, bases):
    rows = [[name, *(f"[{low:.2f}, {high:.2f}]" for low, high in parameter_ranges(P))] for name, P in bases.items()]
    table(title, ["Object", "a1", "a2", "a3", "a4"], rows)


def parameters_table(title, cases, shown):
    """`cases` are a name, a basis and views of it. The actual parameters are those of least squares."""
    rows, gaps = [], []
    for name, basis, views in cases:
        net = network(basis)
        for number, view in enumerate(views):
            actual, predicted = np.linalg.lstsq(basis, view, rcond=None)[0], predict(net, view)
            gaps.append(abs(actual - predicted).max())
            for axis, letter in enumerate("ab") if number in shown else ():
                both = (" ".join(f"{value:.5f}" for value in each[:, axis]) for each in (actual, predicted))
                rows.append([f"{name}, view {number + 1}", letter, *both])
    table(title, ["View", "Parameters", "Actual (SVD)", "Predicted (SL-NN)"], rows)
    print(f"\nLargest difference in each of {len(gaps)} views: median {np.median(gaps):.1e}, most {max(gaps):.1e}")


def eigenvalues_table(basis):
    """The network learns only the directions in which its training views vary."""
    tests, rows = [random_view(basis) for _ in range(TRIALS)], []
    parameters = rng.permutation(sample_views(basis, 9)[0])
    views = parameters @ basis.T
    for count in (2, 3, 4, 5, 8, 64):
        (net,) = Slnn().train([(parameters[:count], views[:count])])
        error = np.mean([abs(basis @ predict(net, view) - view).mean() for view in tests])
        rows.append([count, len(principal_components(views[:count])[0]), f"{error:.4f}"])
    table("How many training views suffice", ["Training views", "Non-zero eigenvalues", "Mean error"], rows)


def noise_table(basis):
    nets, solve, rows = [network(basis, pca=pca) for pca in (False, True)], np.linalg.pinv(basis), []
    for noise in (0, 0.005, 0.01, 0.02, 0.05):
        errors = []
        for _ in range(TRIALS):
            view = random_view(basis)
            noisy = view + rng.normal(0, noise, view.shape)
            answers = (*(predict(net, noisy) for net in nets), solve @ noisy)
            errors.append([np.linalg.norm(basis @ answer - view, axis=1).mean() for answer in answers])
        rows.append([noise, *(f"{error:.4f}" for error in np.mean(errors, 0))])
    title = "Mean distance from the predicted to the true points, in the unit square"
    table(title, ["Noise", "SL-NN without PCA", "SL-NN with PCA", "SVD"], rows)


def cost_table(basis):
    net, (left, values, right), inverse = network(basis), np.linalg.svd(basis, False), np.linalg.pinv(basis)
    n, k, views = len(basis), 4, rng.random((2 * 1000, len(basis)))
    ways = {
        "SL-NN": (2 * k * n, lambda: views @ net.weights + net.bias),
        "SVD, equations 8 and 9": (2 * k * (n + k) + 2 * k, lambda: (views @ left / values) @ right),
        "SVD, multiplied out beforehand": (2 * k * n, lambda: views @ inverse.T),
    }
    rows = [[name, count, f"{min(timeit.repeat(way, number=10)) * 1e5:.0f}"] for name, (count, way) in ways.items()]
    table(f"Cost of one pose from {n} points", ["Method", "Multiplications and divisions", "ns, in batches"], rows)


def pipeline_table(frames):
    """Nothing is picked or ordered by hand: the object is one of ten models, and scenes have gaps and strays."""
    turns = view_rotation([0, 10], [0, 30])[:, :2].swapaxes(1, 2)
    others = rng.uniform(-100, 100, (9, frames.shape[1], 3))[:, None] @ turns
    references = {"real": frames[[0, -1]], **{f"other{k}": views for k, views in enumerate(others)}}
    library = recog.Library.build([recog.ReferenceViews(k, (recog.Aspect(v),)) for k, v in references.items()])
    count, truths = frames.shape[1], frames[1:-1]
    strays = [rng.uniform(truth.min(0), truth.max(0), (count // 2, 2)) for truth in truths]
    scenes = [np.r_[rng.permutation(truth)[count // 6 :], more] for truth, more in zip(truths, strays, strict=True)]
    basis = preconditioned(original_basis(references["real"]))
    net, errors = network(basis), []
    for truth in truths:
        corner, side = unit_square(truth)
        errors.append(
            np.linalg.norm(basis @ predict(net, in_unit_square(truth)) * side + corner - truth, axis=1).mean()
        )
    rows = [["The paper's: every point, in order", "", f"{np.median(errors):.2f}", ""]]
    for estimator in ("slnn", "svd"):
        recognizer, errors = recog.Recognizer(library, estimator), []
        recognizer.find(scenes[0])  # compiles, and trains
        start = process_time()
        for scene, truth in zip(scenes, truths, strict=True):
            best = [found for found in recognizer.find(scene)[:1] if found.model == "real"]
            errors += [np.linalg.norm(list(found.points.values()) - truth, axis=1).mean() for found in best]
        cost = f"{(process_time() - start) / len(scenes) * 1e3:.1f}"
        rows.append([f"recog, `{estimator}`", f"{len(errors)} of {len(scenes)}", f"{np.median(errors):.2f}", cost])
    title = "The whole pipeline: a sixth of the points missing, half as many strays as points, no order, ten models"
    table(title, ["Method", "Found", "Median error, px", "ms a scene"], rows)


def real_frames(path):
    """Landmarks (views, points, 2) that every view has."""
    if path is None:
        points, camera = rng.uniform(-1, 1, (30, 3)), recog.Camera(3000, 3000, 320, 240)
        frames = [camera.project(points @ turn.T + (0, 0, 25)) for turn in view_rotation(20, np.linspace(0, 40, 41))]
        return np.array(frames) + rng.normal(0, 0.5, (41, 30, 2))
    views = defaultdict(dict)
    with open(path, encoding="utf-8-sig", newline="") as file:
        for view, point, x, y in list(filter(None, csv.reader(file)))[1:]:
            views[view][point] = float(x), float(y)
    names = [name for name in next(iter(views.values()), ()) if all(name in each for each in views.values())]
    if len(views) < 3 or len(names) < 10:
        raise ValueError("needs ten landmarks or more that three views or more all have")
    return np.array([[each[name] for name in names] for each in views.values()])


def main(frames):
    turns = view_rotation([20, 23], [30, 38])[:, :2].swapaxes(1, 2)
    originals = {name: original_basis(points @ turns) for name, points in OBJECTS.items()}
    bases = {name: preconditioned(basis) for name, basis in originals.items()}
    real = preconditioned(original_basis(frames[[0, -1]]))
    ranges_table("Table 1. Ranges from the original views", originals)
    ranges_table("Table 2. Ranges from the preconditioned views", bases)
    noisy = [(k, P, [random_view(P) + rng.normal(0, 0.005, (len(P), 2)) for _ in range(100)]) for k, P in bases.items()]
    parameters_table("Table 3. Actual and predicted parameters", noisy, shown={0})
    ranges_table("Table 4. Ranges for the real object, preconditioned", {"real": real})
    novel = [in_unit_square(frame) for frame in frames[1:-1]]
    title = "Table 5. Actual and predicted parameters for the real object"
    parameters_table(title, [("real", real, novel)], shown={len(novel) // 3, 2 * len(novel) // 3})
    eigenvalues_table(real)
    noise_table(real)
    cost_table(real)
    pipeline_table(frames)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", nargs="?")
    path = parser.parse_args().table
    try:
        frames = real_frames(path)
    except (OSError, ValueError) as error:
        parser.error(f"{path}: {error}")
    main(frames)
