import attrs
import numpy as np
import pytest

import recog
from recog.geometry import rotation_angle, view_rotation
from recog.geometry.bounds import bounding_ball
from recog.synth import demo_meshes
from recog.synth.photographs import photograph
from recog.synth.solids import assemble, block


class Studio:
    """Photographs meshes, and compares what is found with what was there."""

    size = (400, 300)
    camera = recog.Camera(600, 600, 199.5, 149.5)

    def __init__(self):
        self.meshes = {mesh.name: mesh for mesh in demo_meshes() if mesh.name in ("bracket", "teapot", "chair")}
        plate = block((-40, -25, 0), (40, 25, 4))
        self.meshes["plate"] = assemble("plate", plate)
        self.meshes["stepped"] = assemble("stepped", plate, block((-28, -14, 4), (-4, 8, 11)))

    def pose(self, name, angles=(35, 50, 20), radius=75, at=(200, 150), camera=camera):
        rotation, (centre, size) = view_rotation(*angles), bounding_ball(self.meshes[name].vertices)
        if camera is None:
            return recog.Pose(rotation, scale=radius / size, origin=at - radius / size * rotation[:2] @ centre)
        ray = np.append(camera.normalise(np.array([at], float)), 1)
        return recog.Pose(rotation, ray * camera.fx * size / radius - rotation @ centre)

    def shoot(self, placed, seed=0, camera=camera, size=size, colours=None, **options):
        """A picture of (name, pose) pairs, and each one's visible mask. They are orange, blue and green in turn."""
        paints = colours or [(230, 120, 30), (40, 90, 210), (50, 170, 70)]
        meshes = [self.painted(name, paint) for (name, _), paint in zip(placed, paints, strict=False)]
        rng, options = np.random.default_rng(seed), {"background": "textured", "noise": 2} | options
        picture, instances = photograph(meshes, [pose for _, pose in placed], size, camera, rng, **options)
        return picture, [instances == k for k in range(len(placed))]

    def painted(self, name, colour):
        mesh = self.meshes[name]
        return attrs.evolve(mesh, colours=np.tile(np.uint8(colour), (len(mesh.vertices), 1)))

    def pixels_off(self, detection, pose, camera=camera):
        """The farthest that a vertex is drawn from its true place."""
        vertices = self.meshes[detection.model].vertices
        return np.linalg.norm(detection.pose.project(vertices, camera) - pose.project(vertices, camera), axis=1).max()

    def nudged(self, name, pose, degrees=9):
        """Turned about the model's centre, moved aside by 6 % of its radius, and 5 % farther."""
        turn, (centre, size) = (
            view_rotation(90, 0).T @ view_rotation(90 - degrees, 0, degrees / 2),
            bounding_ball(self.meshes[name].vertices),
        )
        rotation = turn @ pose.rotation
        assert degrees < rotation_angle(rotation, pose.rotation) < 1.3 * degrees
        middle = (pose.rotation @ centre + pose.translation) * 1.05 + (0.05 * size, -0.03 * size, 0)
        return recog.Pose(rotation, middle - rotation @ centre)


@pytest.fixture(scope="package")
def studio():
    return Studio()


@pytest.fixture(scope="package")
def library(studio):
    """Without colours."""
    return recog.Library.build(studio.meshes.values())


@pytest.fixture(scope="package")
def recognizer(library):
    return recog.Recognizer(library)
