"""What the uncertainties of a plain or HEPData table mean, from their labels and their numbers."""
