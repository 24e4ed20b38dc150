"""Models that can be fitted: the compiled ensembles and the scikit-learn adapter."""
