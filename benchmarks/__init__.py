"""Speed and memory, against peers in the same run. See docs/methods/measurements.md."""
