"""One robust Gauss-Newton, and its terms: each a kind of evidence about a pose."""
