"""Predictions from the PDF and scale weights of simulated events, in LHE and YODA files."""

from pdfreweight.theory.events.description import describe_events
from pdfreweight.theory.events.kinematics import Event
from pdfreweight.theory.events.predictions import read_event_weights

__all__ = ["Event", "describe_events", "read_event_weights"]
