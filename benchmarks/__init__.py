"""Measures nightmap beside its peers on generated sites. Run `python -m benchmarks --help`."""
