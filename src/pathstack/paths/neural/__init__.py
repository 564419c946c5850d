"""The neural-network path: checkpoints of a small perceptron with learned embeddings."""
