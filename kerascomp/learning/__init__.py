"""Training. The tables of methods import no TensorFlow; the other modules do."""
