"""Chang and Ghosh's experiment: name an aircraft, and the side it is seen from, by the nearest spherical manifold.

Prints their Tables 1 to 3 for ten generated aircraft or for your meshes, then recog's own pipeline on the same test
pictures. Draws their Figure 6 and a fitted sphere. Needs the extra `examples`.
"""

import argparse
import math
from pathlib import Path

import attrs
import numpy as np
from matplotlib.figure import Figure

import recog
from recog.geometry import silhouette, view_rotation
from recog.io import model_paths, read_model
from recog.silhouettes import zernike_moments
from recog.synth import airliner, fighter, variants
from recog_plugins.pps import SphericalPPS, classify

SIDE = 128  # pixels
DISTANCE = 3  # from the camera to the object's centre, in its radii; the paper does not say
FOCAL = 0.48 * SIDE * math.sqrt(DISTANCE**2 - 1)  # the object's bounding sphere almost fills the picture
CAMERA = recog.Camera(FOCAL, FOCAL, (SIDE - 1) / 2, (SIDE - 1) / 2)
MOMENTS, ALPHAS = (29, 39, 49), (0.5, 0.75, 1)
LIMITS = np.arange(10, 41, 5)  # degrees
PIPELINES = {
    "recog, pps, unrefined": {"estimators": "pps", "refine": False},
    "recog, defaults": {},
}


@attrs.frozen
class Views:
    """Pictures of every object from a grid of poses, object after object."""

    masks: list
    labels: np.ndarray
    directions: np.ndarray
    features: np.ndarray


def take_views(meshes, elevations, azimuths):
    rotations = view_rotation(*np.meshgrid(elevations, azimuths, indexing="ij")).reshape(-1, 3, 3)
    masks = []
    for mesh in meshes:
        centre = (mesh.vertices.min(0) + mesh.vertices.max(0)) / 2
        ahead = np.array([0, 0, DISTANCE * np.linalg.norm(mesh.vertices - centre, axis=1).max()])
        masks += [silhouette(mesh, recog.Pose(each, ahead - each @ centre), (SIDE, SIDE), CAMERA) for each in rotations]
    labels = np.repeat(np.arange(len(meshes)), len(rotations))
    directions = np.tile(-rotations[:, 2], (len(meshes), 1))
    return Views(masks, labels, directions, np.array([magnitudes(mask) for mask in masks]))


def magnitudes(mask):
    """Z(1, 1) is zero about the centroid, so it is left out. A flat part seen edge-on may cover no pixel."""
    return np.abs(np.delete(zernike_moments(mask, 13), 1))[: max(MOMENTS)] if mask.any() else np.zeros(max(MOMENTS))


def fit(train, moments, alpha, iterations):
    """A surface for each object, with 83 bases and a node at each distinct training pose."""
    nodes = np.unique(train.directions.round(9), axis=0)
    return [
        SphericalPPS.fit(
            train.features[own, :moments], train.directions[own], nodes=nodes, alpha=alpha, iterations=iterations
        )
        for own in (train.labels == label for label in np.unique(train.labels))
    ]


def answer(surfaces, views):
    """The labels given, and the directions by each kind of projection onto the surface chosen."""
    features = views.features[:, : surfaces[0].means.shape[1]]
    labels = classify(surfaces, features)
    probabilistic, nearest = np.empty((2, len(labels), 3))
    for label, surface in enumerate(surfaces):
        probabilistic[labels == label] = surface.project(features[labels == label])
        nearest[labels == label] = surface.nearest(features[labels == label])[0]
    return labels, {"probabilistic": probabilistic, "nearest node": nearest}


def recognise(library, names, views, settings):
    """The same from recog's best guess. A picture with no answer is wrong, by 180 degrees."""
    recognizer = recog.Recognizer(library, min_score=0, **settings)
    labels, directions = np.full(len(views.masks), -1), -views.directions
    for row, mask in enumerate(views.masks):
        for best in recognizer.find(mask, CAMERA)[:1]:
            labels[row], directions[row] = names.index(best.model), -best.pose.rotation[2]
    return labels, directions


def errors(views, directions):
    return np.degrees(np.arccos(np.clip((views.directions * directions).sum(-1), -1, 1)))


def print_confusion(title, names, views, labels):
    width = max(map(len, names))
    print(f"\n{title}\n{'':{width + 3}}" + "".join(f"{number + 1:5}" for number in range(len(names))))
    for number, name in enumerate(names):
        counts = np.bincount(labels[views.labels == number], minlength=len(names))
        print(f"{number + 1:2} {name:{width}}" + "".join(f"{count or '':5}" for count in counts))
    wrong = labels != views.labels
    print(f"Classification error: {100 * wrong.mean():.1f} % ({wrong.sum()} errors)")


def print_row(title, views, labels, directions):
    shares = "".join(f"{100 * share:7.1f}" for share in np.less.outer(errors(views, directions), LIMITS).mean(0))
    print(f"{title:28}{100 * np.mean(labels != views.labels):8.2f}{shares}", flush=True)


def draw_accuracy(curves, path):
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.add_subplot(xlabel="Error of the viewing direction, degrees", ylabel="Share of pictures within it")
    for label, degrees in curves.items():
        axes.ecdf(degrees, label=label)
    axes.set(xlim=(0, 180), ylim=(0, 1.02), xticks=range(0, 181, 20))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


def draw_sphere(name, surface, features, path):
    """The sphere of poses, and its image among the training features, along their three principal axes."""
    elevation, azimuth = np.meshgrid(np.linspace(-90, 90, 55), np.linspace(0, 360, 109))
    sphere = -view_rotation(elevation, azimuth)[..., 2, :]
    middle = features.mean(0)
    principal = np.linalg.svd(features - middle, full_matrices=False).Vh[:3].T
    image = ((surface(sphere.reshape(-1, 3)) - middle) @ principal).reshape(sphere.shape)
    figure = Figure(figsize=(9, 4.4), layout="constrained")
    panels = [
        ("Viewing sphere and nodes", sphere, surface.nodes),
        (f"Its image among the views of {name}", image, (features - middle) @ principal),
    ]
    for place, (title, sheet, dots) in enumerate(panels, 1):
        axes = figure.add_subplot(1, 2, place, projection="3d", computed_zorder=False, xticks=[], yticks=[], zticks=[])
        axes.plot_surface(
            *sheet.T, facecolors=(sphere.transpose(1, 0, 2) + 1) / 2, rstride=1, cstride=1, alpha=0.55, lw=0
        )
        axes.scatter(*dots.T, s=2, color="black")
        axes.set_box_aspect((1, 1, 1), zoom=1.05)
        axes.set_title(title, parse_math=False)
    figure.savefig(path, dpi=100)


def run(meshes, step, iterations, output):
    names = [mesh.name for mesh in meshes]
    train = take_views(meshes, range(-90, 91, step), range(0, 360, step))
    test = take_views(meshes, range(-90 + step // 2, 90, step), range(step // 2, 360, step))
    surfaces, curves = fit(train, MOMENTS[0], 1, iterations), {}
    draw_sphere(names[0], surfaces[0], train.features[train.labels == 0, : MOMENTS[0]], output / "sphere.png")
    for number, (title, views) in enumerate({"training": train, "test": test}.items(), 1):
        labels, directions = answer(surfaces, views)
        print_confusion(f"Table {number}: {title} set, 29 moments, alpha 1; rows are the truth", names, views, labels)
        curves[f"nearest manifold, {title} set"] = errors(views, directions["probabilistic"])

    print("\nTable 3: test set; percent named wrongly, and percent of viewing directions within so many degrees")
    print(f"{'D  alpha  projection':28}{'wrong':>8}" + "".join(f"{f'<{limit}':>7}" for limit in LIMITS))
    for moments in MOMENTS:
        for alpha in ALPHAS:
            labels, projections = answer(fit(train, moments, alpha, iterations), test)
            for kind, directions in projections.items():
                print_row(f"{moments} {alpha:<6} {kind}", test, labels, directions)
    # Magnitudes cannot tell a picture from its mirror image, which is what an aircraft shows from its other side.
    unmirrored = projections["nearest node"].copy()
    unmirrored[:, 1] = np.copysign(unmirrored[:, 1], test.directions[:, 1])
    print_row("  told left from right", test, labels, unmirrored)
    library = recog.Library.build(meshes)
    for title, settings in PIPELINES.items():
        labels, directions = recognise(library, names, test, settings)
        print_row(title, test, labels, directions)
        curves[title] = errors(test, directions)
    draw_accuracy(curves, output / "figure6.png")
    print(f"\nDrew {output / 'figure6.png'} and {output / 'sphere.png'}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meshes", nargs="*", type=Path, help="mesh files, or folders of them (default: generated)")
    parser.add_argument("-o", "--output", type=Path, default=Path("chang-ghosh"), help="the folder for the pictures")
    parser.add_argument("--quick", action="store_true", help="poses 30 degrees apart, not 10; two generated aircraft")
    parser.add_argument("--iterations", type=int, default=5, help="EM steps (default: 5)")
    options = parser.parse_args()
    try:
        meshes = [read_model(path) for path in model_paths(options.meshes)]
        if not all(isinstance(mesh, recog.Mesh) for mesh in meshes) or (options.meshes and not meshes):
            parser.error("the experiment needs meshes, and only meshes")
        step, each = (30, 1) if options.quick else (10, 5)
        options.output.mkdir(parents=True, exist_ok=True)
        run(meshes or variants(airliner, each) + variants(fighter, each), step, options.iterations, options.output)
    except (recog.RecogError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
