"""What single planets are made of, under stored or fitted models."""
