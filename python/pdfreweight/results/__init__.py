"""Results, their uncertainties and their serialisation."""
