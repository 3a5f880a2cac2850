"""Accuracy and cost on real images, beside other readers."""
