"""What users write: the venue file and game commands, as validated, frozen models."""

from tocsin.schema.errors import BadFile, Problem
from tocsin.venue.loading import load_venue, parse_venue
from tocsin.venue.model import Venue

__all__ = ["BadFile", "Problem", "Venue", "load_venue", "parse_venue"]
