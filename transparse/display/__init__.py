"""Drawings of trees, role graphs and derivations, and the HTML error report."""
