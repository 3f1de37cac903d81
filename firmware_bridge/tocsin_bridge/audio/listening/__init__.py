"""From frames of sound to levels. `listener` puts the parts together."""
