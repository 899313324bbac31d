"""Compares `crosswarp.select` with vLLM's and PyTorch's own code, on random inputs."""
