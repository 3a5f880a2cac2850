"""Times inkdigit beside Triton and mosec. Run it with `python -m benchmarks.peers`."""
