"""Labelled data sets, and the fitting of each part of a model."""
