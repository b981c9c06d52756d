"""What a library stores of each kind of model."""
