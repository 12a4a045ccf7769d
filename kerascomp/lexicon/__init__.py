"""WordNet and other lexicons as relations between words. No TensorFlow."""
