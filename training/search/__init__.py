"""The search benchmark: eight public sets, two BM25s, and optionally two pretrained text encoders."""
