"""Uncertainties of the predictions other than those of the PDFs: scales, K factors and Monte Carlo."""
