"""Measuring how a view, in a pose, agrees with a photograph and its mask."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from recog.arrays import Array
from recog.geometry.rows import SCALE
from recog.jit import kernel, subkernel
from recog.outlines.outline import Outline
from recog.pictures.crop import BRIGHTNESS, INNER, LIKELY, OTHER, OUTSIDE, OWN, SLOPE_X, SLOPE_Y, TENSOR, Crop, Grid, sample
from recog.refine.contour import DISTANCE, MODEL_NX, MODEL_NY, SCENE_NX, SCENE_NY, Loss, match_contour, workspace
from recog.refine.gauss_newton import MAGNIFIED, TERM_ROWS, U, V, project
from recog.refine.shading import PREDICTED, PREDICTED_X, PREDICTED_Y, ROWS, SEEN, fit_light
from recog.render.appearance import ALBEDO, BLUE, CUES, HOLLOW, NZ, RED, SLOPES_X, SLOPES_Y, VALUES
from recog.render.contours import NX, NY, WEIGHT
from recog.render.edges import CHANNEL_GAINS
from recog.render.views import BLUR, View

f32 = np.float32
NAMES = """area inside outside behind alike  vv vp pp  gg gp qq  cg cp cq  tt tm mm  ss sm s2 m1 m2
 lz lh la  bs rs us bm rm um  cc cm km  cost s07 s15 s3 hull m07 m15 m3 cov medge hedge hcount iedge icount sn wsum""".split()
Comparison = NamedTuple("Comparison", [(n, Array) for n in NAMES])


def compare(views: Sequence[View], poses: Array, outline: Outline, crop: Crop, loss: Loss) -> Comparison:
    table, spread, scene = np.zeros((len(poses), len(NAMES))), outline.viewport.spread, outline.fine
    hull = cv2.convexHull(np.ascontiguousarray(scene[:2].T))[:, 0]
    sides = np.roll(hull, -1, 0) - hull
    normals = sides[:, ::-1] * (1, -1) / (np.linalg.norm(sides, axis=1, keepdims=True) + 1e-9)
    depth = abs(normals @ scene[:2] - (normals * hull).sum(1, keepdims=True)).min(0)
    convex = np.exp(-0.5 * (depth / (1.5 * crop.pixel)) ** 2).astype(f32)
    for view, pose, out in zip(views, poses, table, strict=True):
        blur = BLUR * view.pixel * pose[SCALE]
        _surface(view.samples, view.base, pose, crop.interior(blur), crop.cover, crop.grid, spread, blur, view.cell, out)
        _contours(view.contour, view.edges, view.base, pose, scene, convex, crop.edges, crop.inner_edges, crop.cover, crop.grid, spread, loss, crop.pixel, out[34:])
    return Comparison(*table.T)


@kernel
def _surface(samples, base, pose, interior, cover, grid, spread, blur, cell, out):
    count, at = samples.shape[1], np.empty(4, f32)
    work = np.empty((ROWS, count), f32)
    light, (a, b, d, e) = fit_light(samples, base, pose, interior, grid, spread, blur, work)
    area = inside = outside = behind = alike = 0.0
    for k in range(count):
        sample(cover, grid, work[U, k], work[V, k], at)
        size = cell * (pose[SCALE] * work[MAGNIFIED, k]) ** 2
        rest = size * (1 - at[OWN]) * (1 - at[OUTSIDE])
        area += size
        inside += size * at[OWN] * (1 - at[OUTSIDE])
        outside += size * at[OUTSIDE]
        behind += rest * at[OTHER]
        alike += rest * (1 - at[OTHER]) * at[LIKELY]
    out[0], out[1], out[2], out[3], out[4] = area, inside, outside, behind, alike
    length = f32(blur / pose[SCALE])
    total = f32(1e-6)
    vv = vp = pp = gg = gp = qq = f32(0)
    for k in range(count):
        w, v, p = work[SEEN + INNER, k], work[SEEN + BRIGHTNESS, k], work[PREDICTED, k]
        x, y, px, py = work[SEEN + SLOPE_X, k], work[SEEN + SLOPE_Y, k], work[PREDICTED_X, k], work[PREDICTED_Y, k]
        total += w
        vv, vp, pp = vv + w * v * v, vp + w * v * p, pp + w * p * p
        gg, gp, qq = gg + w * (x * x + y * y), gp + w * (x * px + y * py), qq + w * (px * px + py * py)
    cg = cp = cq = tt = tm = mm = ss = sm = s2 = m1 = m2 = f32(0)
    seen_scale, predicted_scale = f32(0.3) * gg / total + f32(1e-5), f32(0.3) * qq / total + f32(1e-5)
    for k in range(count):
        w = work[SEEN + INNER, k]
        x, y, px, py = work[SEEN + SLOPE_X, k], work[SEEN + SLOPE_Y, k], work[PREDICTED_X, k], work[PREDICTED_Y, k]
        g, q = x * x + y * y, px * px + py * py
        cg, cq = cg + w * g / (g + seen_scale), cq + w * q / (q + predicted_scale)
        cp += w * (x * px + y * py) / np.sqrt((g + seen_scale) * (q + predicted_scale))
        xx = xy = yy = f32(0)
        for cue in range(CUES):
            sx, sy = samples[SLOPES_X + cue, k], samples[SLOPES_Y + cue, k]
            gain = CHANNEL_GAINS[cue] * length
            dx, dy = gain * (a * sx + b * sy), gain * (d * sx + e * sy)
            xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
        unit = f32(1) / (xx + yy + f32(0.07**2))
        t0, t1, t2 = (xx + yy) * unit, (xx - yy) * unit, f32(2) * xy * unit
        s0, s1, s_2 = work[SEEN + TENSOR, k], work[SEEN + TENSOR + 1, k], work[SEEN + TENSOR + 2, k]
        tt, tm, mm = tt + w * (s1 * s1 + s_2 * s_2), tm + w * (s1 * t1 + s_2 * t2), mm + w * (t1 * t1 + t2 * t2)
        ss, sm, s2, m1, m2 = ss + w * s0, sm + w * s0 * t0, s2 + w * s0 * s0, m1 + w * t0, m2 + w * t0 * t0
    k = 5
    for value in (vv, vp, pp, gg, gp, qq, cg, cp, cq, tt, tm, mm, ss, sm, s2, m1, m2):
        out[k] = value / total
        k += 1
    out[22], out[23], out[24] = light[NZ], light[HOLLOW], light[ALBEDO]
    for channel in range(3):
        seen = model = f32(0)
        cc = cm = km = f32(0)
        for k in range(count):
            w, s, m = work[SEEN + INNER, k], work[SEEN + channel, k], samples[VALUES + ALBEDO + channel, k]
            seen, model = seen + w * s, model + w * m
            cc, cm, km = cc + w * s * s, cm + w * s * m, km + w * m * m
        seen, model = seen / total, model / total
        out[25 + channel], out[28 + channel] = seen, model
        if channel:
            out[31] += cc / total - seen * seen
            out[32] += cm / total - seen * model
            out[33] += km / total - model * model
    out[49] = total


@kernel
def _contours(contour, inner, base, pose, scene, convex, edges, inner_edges, cover, grid, spread, loss, pixel, out):
    n, m = contour.shape[1], scene.shape[1]
    if not n:
        return
    work, at = workspace(n + m), np.empty(4, f32)
    out[0] = match_contour(contour, base, scene, pose, spread, loss, work, np.empty(n + m, np.int32)) / pixel
    hull = 1e-6
    for j in range(m):
        k = n + j
        d2 = (work[DISTANCE, k] / pixel) ** 2
        turn = work[MODEL_NX, k] * work[SCENE_NX, k] + work[MODEL_NY, k] * work[SCENE_NY, k]
        facing = max(turn, 0) ** 2
        out[1] += facing / (1 + d2 / 0.5) / m
        out[2] += facing / (1 + (d2 / 2.25) ** 2) / m
        out[3] += facing / (1 + (d2 / 9) ** 2) / m
        out[4] += convex[j] * facing / (1 + (d2 / 2.25) ** 2)
        out[14] += facing**4 / (1 + (d2 / 4) ** 2) / m
        hull += convex[j]
    out[4] /= hull
    total = 1e-6
    for k in range(n):
        sample(cover, grid, work[U, k], work[V, k], at)
        w = contour[WEIGHT, k] * (1 - at[OUTSIDE])
        d2 = (work[DISTANCE, k] / pixel) ** 2
        near = 1 / (1 + (d2 / 9) ** 2)
        total += w
        out[5] += w / (1 + d2 / 0.5)
        out[6] += w / (1 + (d2 / 2.25) ** 2)
        out[7] += w * near
        out[8] += w * (1 - near) * at[OWN]
        free = w * (1 - near) * (1 - at[OTHER])
        nx, ny = work[MODEL_NX, k], work[MODEL_NY, k]
        sample(edges, grid, work[U, k], work[V, k], at)
        aligned = (nx * nx - ny * ny) * at[1] + 2 * nx * ny * at[2]
        out[9] += w * near * aligned
        out[10] += free * aligned
        out[11] += free
    for j in range(5, 12):
        out[j] /= total
    count = inner.shape[1]
    work = np.empty((TERM_ROWS, count), f32)
    a, b, d, e = project(inner, count, base, pose, spread, work)
    for k in range(count):
        sample(cover, grid, work[U, k], work[V, k], at)
        w = inner[WEIGHT, k] * at[OWN]
        nx, ny = a * inner[NX, k] + b * inner[NY, k], d * inner[NX, k] + e * inner[NY, k]
        sample(inner_edges, grid, work[U, k], work[V, k], at)
        out[12] += w * ((nx * nx - ny * ny) * at[1] + 2 * nx * ny * at[2])
        out[13] += w
