import attrs
import numpy as np
import pytest

from recog import Pose
from recog.render.shading import Light, Lighting, corner_normals, linear, shade
from recog.synth.bodies import Body, Material
from recog.synth.rendering import render
from recog.synth.solids import assemble, block, turned
from recog.synth.stage import staged

UP, DARK = np.array([0.0, 0, -1]), np.zeros(3)
GREY = np.full(3, 150, np.uint8)


def lamp(x, softness=0.01):
    direction = np.array([x, 0, -1.0])
    return Lighting((Light(direction / np.linalg.norm(direction), np.ones(3), softness),), UP, DARK, DARK)


def cube_from_above(lighting, colour=GREY, left=79.5):
    """The brightness along a row through a cube of 40 pixels on a level ground, over the ground's albedo."""
    cube, rng = assemble("cube", block((0, -20, -20), (40, 20, 20))), np.random.default_rng(0)
    stage, [points] = staged([cube], [Pose(np.eye(3), scale=1, origin=(left, 50))], (200, 100), None, rng)
    stage = attrs.evolve(stage, up=UP, level=(points @ UP).min())
    body = Body(attrs.evolve(cube, vertices=points), corner_normals(points, cube.faces), Material(colour, 1))
    return render([body], stage, np.tile(GREY, (8, 8, 1)), lighting, rng)[0][50, :, 0] / linear(GREY)[0]


@pytest.mark.parametrize("side", [1, -1])
def test_a_shadow_falls_away_from_the_lamp_and_is_as_long_as_its_angle_says(side):
    row = cube_from_above(lamp(side))[::side] / np.sqrt(0.5)
    assert row[43:77] == pytest.approx(0, abs=0.02)
    assert np.r_[row[:36], row[123:]] == pytest.approx(1, abs=0.02)
    assert row[83:117] == pytest.approx(1, abs=0.05)  # the top does not shade itself


def test_a_larger_lamp_gives_a_wider_penumbra():
    hard, soft = (cube_from_above(lamp(1, softness))[:70] / np.sqrt(0.5) for softness in (0.01, 0.2))
    assert ((soft > 0.1) & (soft < 0.9)).sum() > 3 * ((hard > 0.1) & (hard < 0.9)).sum()


def test_the_ground_darkens_next_to_an_object():
    row = cube_from_above(Lighting((), UP, np.ones(3), DARK))
    assert row[77] < 0.95
    assert row[20] == pytest.approx(1, abs=0.01)


def test_a_half_covered_pixel_shows_half_of_the_object():
    white, black = (cube_from_above(lamp(0), np.full(3, level, np.uint8), left=80) for level in (255, 0))
    assert (white - black)[79:82] / (white - black)[90] == pytest.approx([0, 0.5, 1], abs=0.02)


def test_normals_are_smooth_around_a_cylinder_and_creased_at_its_ends_however_it_is_wound():
    vertices, faces = turned([(1, 0), (1, 2)])
    faces[::3] = faces[::3, ::-1]
    corners = vertices[faces]
    normals = corner_normals(corners.reshape(-1, 3), np.arange(faces.size).reshape(-1, 3))
    is_side = np.ptp(corners[..., 2], axis=1) > 0
    assert np.abs((normals * corners * (1, 1, 0)).sum(2))[is_side] == pytest.approx(1, abs=0.002)
    assert np.abs(normals[~is_side, :, 2]) == pytest.approx(1)


def shaded(angles, roughness, metalness, colour=(0.5, 0.2, 0.1)):
    """Seen and lit from above, with normals tilted by so many degrees."""
    normals = np.column_stack([np.sin(np.radians(angles)), np.zeros(len(angles)), -np.cos(np.radians(angles))])
    rows = [np.tile(each, (len(angles), 1)) for each in (UP, colour, (roughness, metalness), (1, 1))]
    return shade(normals, *rows, lamp(0))


def test_a_matt_surface_follows_the_cosine():
    assert shaded([0, 60, 90], 1, 0) == pytest.approx(np.outer([1, 0.5, 0], (0.5, 0.2, 0.1)), abs=0.02)


def test_a_highlight_is_white_on_plastic_and_coloured_on_metal():
    (glint, beside), (metal, dull) = shaded([0, 20], 0.2, 0), shaded([0, 20], 0.2, 1)
    assert glint.min() > 0.85 * glint.max() > 5 * beside.max()
    assert metal / metal[0] == pytest.approx([1, 0.4, 0.2], abs=0.01)
    assert dull.max() < 0.05
