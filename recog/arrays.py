"""The array type of annotations. Docstrings give shapes and element types."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Real: TypeAlias = Any  # a float of either width: kernels keep to 32 bits where they can, which checkers cannot follow
