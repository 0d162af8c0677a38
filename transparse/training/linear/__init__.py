"""The linear learners: LIBLINEAR, SVMs, the perceptron and scikit-learn estimators."""
