"""Running detectors: the prediction cache, costs and caps, and comparing several on one post."""
