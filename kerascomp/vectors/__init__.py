"""Vector tables: reading, writing and looking words up. No TensorFlow."""
