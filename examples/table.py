"""From meshes and photographs of a printed board to the poses of parts on a table, in millimetres.

python examples/table.py [MESH...]     (default: three generated objects)

The pictures are generated with a camera that the search never sees. With your own, pass their paths instead.
"""

import sys

import numpy as np

import recog
from recog.calibration import calibrate, place_camera
from recog.geometry import rotation_angle, silhouette, view_rotation
from recog.silhouettes import mesh_of, stable_poses
from recog.synth import board_photograph, bracket, chair, crank

library = recog.Library.build(sys.argv[1:] or [bracket(), chair(), crank()])
true_camera = recog.Camera(1300, 1300, 485, 355, (-0.15, 0.08, 0, 0), size=(960, 720))


def board_seen(elevation, azimuth, roll=0, at=(0, 0, 800)):
    """The board's pose, with its middle at a point before the camera."""
    return recog.Pose(view_rotation(elevation, azimuth, roll), at) @ recog.Pose(np.eye(3), (-87.5, -112.5, 0))


# 1. Photograph the board, tilted, all over the picture; and once lying on the table.
places = [(x, y, 700) for x in (-150, 0, 150) for y in (-90, 0, 90)]
pictures = [board_photograph(true_camera, board_seen(58, 80 * k, 35 * k, at), k) for k, at in enumerate(places)]
table = board_seen(65, -90)
calibration = calibrate(pictures)
camera, _ = place_camera(calibration.camera, board_photograph(true_camera, table), square=25)
print(f"calibrated to {calibration.rms:.2f} pixels; focal length {camera.fx:.1f}, truly {true_camera.fx:.0f}")

# 2. Lay parts on the table. The scene is a mask, as a backlight gives; a photograph serves as well.
scene, truth = np.zeros((720, 960), bool), {}
for name, x, heading in zip(library, (-90, 85, 260), (20, 135, -60), strict=False):
    truth[name] = recog.Pose.from_rvec((0, 0, np.radians(heading)), (x, 110, 0)) @ stable_poses(library[name])[0]
    scene |= silhouette(mesh_of(library[name]), table @ truth[name], true_camera.size, true_camera)

# 3. Find them. Where the board lay is known to the robot too, so its poses follow by one product.
robot_from_world = recog.Pose.from_quaternion((0, 0, 0, 1), (400, -100, 0))
for found in recog.Recognizer(library, resting=True).find(scene, camera):
    world, true = found.world, truth[found.model]
    doubt = np.sqrt(np.linalg.eigvalsh(found.covariance[3:, 3:])[-1])
    print(f"{found.model}: stable pose {found.stable_pose}, at {world.translation.round(1)} +- {doubt:.2f} mm")
    off = np.linalg.norm(world.translation - true.translation), rotation_angle(world.rotation, true.rotation)
    print("  heading {:.1f} degrees; off by {:.2f} mm and {:.2f} degrees".format(world.heading, *off))
    pick = robot_from_world @ world
    print(f"  for the robot: {pick.translation.round(1)}, quaternion {pick.quaternion.round(3)}")
