"""Complex Zernike moments, integrated along an outline.

With V(n, m) = R(n, m)(r) exp(i m t) and z = x + iy, two identities do the work:

    V(n, m) = z V(n-1, m-1) + conj(z) V(n-1, m+1) - V(n-2, m)
    (n + 1) V(n, m) = d/dz [V(n+1, m+1) - V(n-1, m+1)]

The first needs no factorials, so it stays accurate at high order. By Green's theorem the second turns the integral over
the area into one along its edge, so the cost follows the perimeter.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from recog.arrays import Array
from recog.errors import InputError
from recog.jit import kernel
from recog.outlines.tracing import trace

MAX_ORDER = 100
_BLOCK = 256  # points evaluated together: their polynomials stay in the first-level cache


def zernike_orders(order: int) -> tuple[Array, Array]:
    """The order n and repetition m of each moment up to `order`: 0 <= m <= n with n - m even, by n and then m."""
    n, m = np.array([(n, m) for n in range(order + 1) for m in range(n % 2, n + 1, 2)]).T.copy()
    return n, m


def zernike_moments(mask: ArrayLike, order: int = 12) -> Array:
    """Z(n, m) = (n + 1) / pi times the integral of conj V(n, m) over a mask's non-zero pixels, taken as squares.

    The unit disc is the smallest about the centroid that holds them, so position, size and canvas do not matter.
    Turning the picture clockwise by t multiplies Z(n, m) by exp(-i m t). `zernike_orders` lists n and m.
    """
    pixels = np.array(mask, bool, order="C")
    if pixels.ndim != 2 or not pixels.any():
        raise InputError("Zernike moments need a 2-D mask with at least one object pixel")
    if not 0 <= order <= MAX_ORDER:
        raise InputError(f"the order must lie between 0 and {MAX_ORDER}, not {order}")
    sides = _disc_sides(*trace(pixels))
    # Gauss's rule along each side. Near the rim a polynomial swings about order^2 / 2 times over a unit of length.
    side = abs(sides[2:, 0]).max()
    count = min(order // 2 + 1, 2 + int(order * np.sqrt(side) / 2))
    nodes, weights = _gauss(count)
    x, y, dx, dy = sides[:, :, None]
    return edge_moments(np.stack([x + dx * nodes, y + dy * nodes, dx * weights, dy * weights]).reshape(4, -1), order)


@cache
def _gauss(count: int) -> tuple[Array, Array]:
    """Nodes and weights on [-1/2, 1/2]."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return nodes / 2, weights / 2


@kernel
def _disc_sides(points: Array, starts: Array) -> Array:
    """Rows x, y, dx, dy of traced pixel sides, moved and scaled into the bounding disc about the centroid."""
    sides = np.empty((4, len(points)))
    area = centre_x = centre_y = 0.0
    for loop in range(len(starts) - 1):
        last = starts[loop + 1] - 1
        for k in range(starts[loop], starts[loop + 1]):
            x, y = points[k, 0], points[k, 1]
            upright = x != np.floor(x)
            dx = 0.0 if upright else np.sign(x - points[last, 0])
            dy = np.sign(y - points[last, 1]) if upright else 0.0
            sides[0, k], sides[1, k], sides[2, k], sides[3, k] = x, y, dx, dy
            area, centre_x, centre_y, last = area + x * dy, centre_x + x * x * dy / 2, centre_y - y * y * dx / 2, k
    square = 0.0
    for k in range(len(points)):
        sides[0, k] -= centre_x / area
        sides[1, k] -= centre_y / area
        x, y = abs(sides[0, k]) + abs(sides[2, k]) / 2, abs(sides[1, k]) + abs(sides[3, k]) / 2
        square = max(square, x * x + y * y)
    for row in range(4):
        for k in range(len(points)):
            sides[row, k] /= np.sqrt(square)
    return sides


@kernel
def edge_moments(steps: Array, order: int) -> Array:
    """Moments of the area to the right of steps (4, n): rows x, y, dx, dy inside the unit disc."""
    top = order + 1
    sums = np.zeros((top + 1, top + 2), np.complex128)  # of V(n, m) conj(dz)
    real, imag = np.empty((top + 2, _BLOCK)), np.empty((top + 2, _BLOCK))  # row m: V(n, m) for the latest n
    for first in range(0, steps.shape[1], _BLOCK):
        x, y, dx, dy = steps[0, first:], steps[1, first:], steps[2, first:], steps[3, first:]
        count = min(_BLOCK, len(x))
        for m in range(top + 2):
            for k in range(count):
                real[m, k], imag[m, k] = m == 0, 0.0
        for n in range(1, top + 1):
            for m in range(n % 2, n + 1, 2):
                below, mirror = abs(m - 1), -1.0 if m == 0 else 1.0  # V(n, -1) is conj V(n, 1)
                low_re, low_im, high_re, high_im = real[below], imag[below], real[m + 1], imag[m + 1]
                out_re, out_im = real[m], imag[m]
                sum_re = sum_im = 0.0
                for k in range(count):
                    a, b, c, d = low_re[k], mirror * low_im[k], high_re[k], high_im[k]
                    re = x[k] * (a + c) + y[k] * (d - b) - out_re[k]
                    im = x[k] * (b + d) + y[k] * (a - c) - out_im[k]
                    out_re[k], out_im[k] = re, im
                    sum_re += re * dx[k] + im * dy[k]
                    sum_im += im * dx[k] - re * dy[k]
                sums[n, m] += complex(sum_re, sum_im)
    moments = np.empty((order // 2 + 1) * ((order + 1) // 2 + 1), np.complex128)
    count = 0
    for n in range(order + 1):
        for m in range(n % 2, n + 1, 2):
            integral = sums[n + 1, m + 1] - sums[max(n - 1, 0), m + 1]
            moments[count] = complex(-integral.imag, -integral.real) / (2 * np.pi)
            count += 1
    return moments
