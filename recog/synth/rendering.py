"""The light that reaches the camera from bodies on a ground: multisampled, shaded, and with their shadows."""

from collections.abc import Sequence

import attrs
import cv2
import numpy as np
from numpy.random import Generator

from recog.arrays import Array
from recog.jit import kernel
from recog.render.depth import barycentric, z_buffer
from recog.render.shading import Lighting, linear, shade
from recog.synth.bodies import Body
from recog.synth.colours import smooth_noise
from recog.synth.shadows import ShadowMap, ambient_share, axes_about
from recog.synth.stage import Stage

f32 = np.float32
_SHADOW_MAP_SIDES = (256, 2048)


@attrs.frozen(eq=False)
class _Fragments:
    """Pieces of surface, in the order of their `pixels` in the flattened picture, and the share of it each covers."""

    pixels: Array
    faces: Array
    cover: Array
    points: Array
    normals: Array
    paint: Array


def render(
    bodies: Sequence[Body], stage: Stage, ground: Array, lighting: Lighting, rng: Generator
) -> tuple[Array, Array]:
    """Linear RGB (h, w, 3), and the body at each pixel's centre or -1. `ground` is a square picture of RGB bytes."""
    width, height = stage.size
    floor = stage.ground()
    albedo = _laid(ground, floor, stage, rng)
    glow = [lighting.sky, *(light.colour * max(light.direction @ stage.up, 0) for light in lighting.lights)]
    if not bodies:
        return cv2.transform(albedo, np.diag(np.sum(glow, 0))), np.full((height, width), -1, np.int32)

    starts = np.cumsum([0, *(len(body.mesh.vertices) for body in bodies[:-1])])
    faces = np.concatenate([body.mesh.faces + start for body, start in zip(bodies, starts, strict=True)])
    faces = faces.astype(np.uint32)
    owners = np.repeat([*range(len(bodies)), -1], [*(len(body.mesh.faces) for body in bodies), 1]).astype(np.int32)
    vertices = np.concatenate([body.mesh.vertices for body in bodies])
    projected, local = stage.project(vertices), stage.local(vertices)
    instances = owners.take(z_buffer(projected, faces, stage.size)[0])

    doubled = projected * (2, 2, 1) + (0.5, 0.5, 0)
    samples = z_buffer(doubled, faces, (2 * width, 2 * height))[0]
    normals = np.concatenate([body.normals for body in bodies]).astype(f32)
    paint = np.concatenate([_paint(body) for body in bodies])
    seen = _Fragments(*_fragments(samples, doubled, faces, vertices, local, normals, paint))

    side = int(np.clip(max(stage.size), *_SHADOW_MAP_SIDES))
    maps = [ShadowMap(local, faces, light, side) for light in lighting.lights]
    reach = rng.uniform(0.2, 0.45) * np.sqrt(max(seen.cover.sum(), 1) / len(bodies)) + 3
    surface = floor.copy()
    surface.reshape(-1, 3)[seen.pixels] = seen.points
    picture = albedo * cv2.transform(_ground_visibility(floor, surface, stage.up, maps, reach), np.transpose(glow))
    if len(seen.pixels):
        visibility, blunted = _around(seen, surface, maps, reach)
        seen = attrs.evolve(seen, normals=seen.normals + f32(rng.random()) * (blunted - seen.normals))  # edges glint
        radiance = _shaded(seen, bodies, owners.take(seen.faces), stage, visibility, lighting, rng)
        _composite(picture.reshape(-1, 3), seen.pixels, seen.cover, radiance)
    return picture, instances


def _laid(texture: Array, floor: Array, stage: Stage, rng: Generator) -> Array:
    """The linear colours of a texture that lies on the ground at a random angle, and mirrors at its ends."""
    angle = rng.uniform(0, 2 * np.pi)
    axes = np.array([(np.cos(angle), np.sin(angle)), (np.sin(angle), -np.cos(angle))]) @ axes_about(stage.up)[:2]
    axes *= len(texture) / max(stage.size) * rng.uniform(0.55, 0.95)
    shift = len(texture) / 2 - axes @ floor[len(floor) // 2, floor.shape[1] // 2]
    places = cv2.transform(floor, np.column_stack([axes, shift]))
    laid = cv2.remap(texture, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return cv2.LUT(laid, linear(np.arange(256)))


def _paint(body: Body) -> Array:
    """Each vertex's linear colour, or its place in the texture."""
    mesh = body.mesh
    if mesh.texture is not None and mesh.uv is not None:
        return np.column_stack([mesh.uv, np.zeros(len(mesh.uv))]).astype(f32)
    return np.broadcast_to(linear(body.material.colour if mesh.colours is None else mesh.colours), mesh.vertices.shape)


def _ground_visibility(floor: Array, surface: Array, up: Array, maps: list[ShadowMap], reach: float) -> Array:
    """The share (h, w, 1 + lamps) of the ambient light and of each lamp; what is smooth is found on a sparse grid."""
    height, width, _ = floor.shape
    normals = cv2.merge([np.full((height, width), each, f32) for each in up]).reshape(-1, 3)
    layers = []
    for shadows in None, *maps:
        step = 3 if shadows is None else 2 if shadows.is_soft else 1
        rows, columns = (np.arange(step // 2, side, step, dtype=np.int32) for side in (height, width))
        grid = rows[:, None] * np.int32(width) + columns
        pixels, points = grid.ravel(), floor.reshape(-1, 3).take(grid.ravel(), 0)
        if shadows is None:
            share = ambient_share(points, normals, pixels, surface, step, reach)
        else:
            share = shadows.lit(points, normals, pixels, width, step)
        layers.append(cv2.resize(cv2.blur(share.reshape(grid.shape), (3, 3)), (width, height)))
    return cv2.merge(layers)


def _around(seen: _Fragments, surface: Array, maps: list[ShadowMap], reach: float) -> tuple[Array, Array]:
    """Each fragment's visibility and normal, averaged over the 3 x 3 pixels about it that show a body."""
    height, width, _ = surface.shape
    firsts = np.flatnonzero(np.diff(seen.pixels, prepend=-1))
    points, normals, pixels = (each.take(firsts, 0) for each in (seen.points, seen.normals, seen.pixels))
    values = [np.ones(len(pixels), f32), *normals.T, ambient_share(points, normals, pixels, surface, 1, reach)]
    values += [each.lit(points, normals, pixels, width, 1) for each in maps]
    sums, layer, pixels = [], np.zeros(height * width, f32), pixels.astype(np.intp)
    for value in values:
        layer[pixels] = value
        sums.append(cv2.blur(layer.reshape(height, width), (3, 3)).take(seen.pixels))
    means = [each / sums[0] for each in sums[1:]]
    return np.column_stack(means[3:]), np.column_stack(means[:3])


def _shaded(
    seen: _Fragments,
    bodies: Sequence[Body],
    owners: Array,
    stage: Stage,
    visibility: Array,
    lighting: Lighting,
    rng: Generator,
) -> Array:
    albedo = seen.paint.copy()
    for number, body in enumerate(bodies):
        if body.mesh.texture is not None and body.mesh.uv is not None and len(own := np.flatnonzero(owners == number)):
            albedo[own] = _sampled(body.mesh.texture, seen.paint[own, :2])
    finish = np.array([(body.material.roughness, body.material.metalness) for body in bodies], f32).take(owners, 0)
    wear = np.array([body.material.wear for body in bodies], f32).take(owners)[:, None]
    dents = smooth_noise((*stage.size[::-1], 3), rng.uniform(2.5, 14), rng).reshape(-1, 3).take(seen.pixels, 0) * wear
    eyes = stage.local(np.zeros(3)) - seen.points
    return shade(seen.normals + dents / 2, eyes, albedo * (1 + dents[:, :1]), finish, visibility, lighting)


def _sampled(texture: Array, uv: Array) -> Array:
    """Linear colours (n, 3) of a repeating texture, first shrunk to a few texels a sample."""
    shrink = 3 * np.sqrt(len(uv) / texture[..., 0].size) / max(np.ptp(uv, axis=0).max(), 0.01)
    if shrink < 1:
        size = [max(round(side * shrink), 2) for side in texture.shape[1::-1]]
        texture = cv2.resize(texture, size, interpolation=cv2.INTER_AREA)
    uv = np.where((uv < -1e-3) | (uv > 1.001), uv % 1, uv)
    places = np.column_stack([uv[:, 0] * texture.shape[1], (1 - uv[:, 1]) * texture.shape[0]]).astype(f32) - f32(0.5)
    block = np.resize(places, (len(uv) // 4096 + 1, 4096, 2))  # remap takes no side over 32,767
    colours = cv2.remap(texture, block[..., 0], block[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return linear(colours.reshape(-1, 3)[: len(uv)])


@kernel
def _fragments(
    samples: Array, projected: Array, faces: Array, vertices: Array, local: Array, corner_normals: Array, paint: Array
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """The fields of `_Fragments`: one for each face among a pixel's 2 x 2 `samples`, with perspective corrected."""
    most, count, width = np.count_nonzero(samples >= 0), 0, samples.shape[1] // 2
    pixels, shown, cover = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, f32)
    points, normals, colours = np.empty((most, 3), f32), np.empty((most, 3), f32), np.empty((most, 3), f32)
    for y in range(0, samples.shape[0], 2):
        for x in range(0, samples.shape[1], 2):
            four = samples[y, x], samples[y, x + 1], samples[y + 1, x], samples[y + 1, x + 1]
            for k in range(4):
                face = four[k]
                if (
                    face < 0
                    or (k > 0 and four[0] == face)
                    or (k > 1 and four[1] == face)
                    or (k > 2 and four[2] == face)
                ):
                    continue
                hits = right = down = 0
                for j in range(4):
                    if four[j] == face:
                        hits, right, down = hits + 1, right + j % 2, down + j // 2
                a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
                u, v = barycentric(projected, a, b, c, x + right / hits, y + down / hits)
                u, v = (u if 0 < u < 2 else 0.0), (v if 0 < v < 2 else 0.0)  # a sliver's can be anything
                wa, wb, wc = max(1 - u - v, 0.0) / vertices[a, 2], u / vertices[b, 2], v / vertices[c, 2]
                wa, wb, wc = wa / (wa + wb + wc), wb / (wa + wb + wc), wc / (wa + wb + wc)
                turn = (projected[b, 0] - projected[a, 0]) * (projected[c, 1] - projected[a, 1])
                turn -= (projected[c, 0] - projected[a, 0]) * (projected[b, 1] - projected[a, 1])
                for axis in range(3):
                    points[count, axis] = wa * local[a, axis] + wb * local[b, axis] + wc * local[c, axis]
                    colours[count, axis] = wa * paint[a, axis] + wb * paint[b, axis] + wc * paint[c, axis]
                    normal = wa * corner_normals[face, 0, axis] + wb * corner_normals[face, 1, axis]
                    normal += wc * corner_normals[face, 2, axis]
                    normals[count, axis] = -normal if turn > 0 else normal
                pixels[count], shown[count], cover[count] = y // 2 * width + x // 2, face, hits / 4
                count += 1
    return pixels[:count], shown[:count], cover[:count], points[:count], normals[:count], colours[:count]


@kernel
def _composite(picture: Array, pixels: Array, cover: Array, radiance: Array) -> None:
    ground = np.empty(3, f32)
    for k in range(len(pixels)):
        for c in range(3):
            if k == 0 or pixels[k] != pixels[k - 1]:
                ground[c] = picture[pixels[k], c]
            picture[pixels[k], c] += cover[k] * (min(radiance[k, c], 6) - ground[c])
