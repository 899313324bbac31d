"""What the fused APIs share: how their arrays become the tensors of a graph."""
