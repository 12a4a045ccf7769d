"""The distilling benchmark: our tables beside their teachers and model2vec."""
