"""What tests and benchmarks share: a real stack, sites on loopback, and archive readers."""
