"""A mesh in a pose, in the pixels of a scene."""

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh
from recog.geometry.pose import Pose
from recog.render.depth import z_buffer


@attrs.frozen(eq=False)
class PosedMesh:
    """`pixels` (n, 2) and `nearness` (n,) are as for `z_buffer`. `turned` (n, 3) are the vertices in camera axes."""

    pixels: Array
    nearness: Array
    turned: Array
    faces: Array

    @classmethod
    def of(cls, mesh: Mesh, pose: Pose, camera: Camera | None) -> "PosedMesh | None":
        """None where the pose draws no picture: it lacks its camera, or reaches behind it."""
        turned = (mesh.vertices - (centre := mesh.vertices.mean(0))) @ pose.rotation.T
        if pose.scale is not None and pose.origin is not None:
            nearness = -turned[:, 2]
        elif pose.scale is None and camera and pose.translation is not None:
            depths = turned[:, 2] + pose.rotation[2] @ centre + pose.translation[2]
            if not depths.min() > 0:
                return None
            nearness = 1 / depths
        else:
            return None
        pixels = pose.project(mesh.vertices, camera)
        return cls(pixels, nearness, turned, mesh.faces) if np.isfinite(pixels).all() else None

    def z_buffer(self, places: Array, size: tuple[int, int]) -> tuple[Array, Array]:
        """For a picture of `size`, in which the `pixels` lie at `places`."""
        return z_buffer(np.c_[places, self.nearness], self.faces, size)

    def normals(self) -> Array:
        """The unit normal (m, 3) of the side of each face that is turned to the camera."""
        first, second, third = self.turned[self.faces.T]
        normals = np.cross(second - first, third - first)
        along, across = self.pixels[self.faces.T[1:]] - self.pixels[self.faces[:, 0]]
        normals[along[:, 0] * across[:, 1] > along[:, 1] * across[:, 0]] *= -1
        return np.asarray(normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300))
