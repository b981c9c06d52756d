"""What every representation shares: the loop, priors and selection."""
