"""Numbers that saved models rely on but do not store. Changing one changes their answers."""

SEPARATORS = "- "  # may stand between the parts of a compound
MAX_LENGTH = 64  # of a key that is split or spelled; the work grows with its square
MAX_PARTS = 6
SEPARATOR_BONUS = 4.0  # added to the log odds of a cut at a separator
SPLIT_THRESHOLD = -1.3  # the log odds that a split must pass
FREQUENT = 30_000  # the rank up to which a word is in everyday use
ZIPF_OFFSET = 100  # a word's frequency is taken to be 1 / (its rank + this)
LONGEST_ENDING, SHORTEST_STEM = 5, 4
ENDING_CONTEXT = 2  # how many of a stem's last letters decide which endings it takes

# The layout of a corrector's weights, which training writes and the layers read.
NAT = 32  # costs and priors are integers in steps of 1 / NAT, so that every runtime picks the same word
MAX_TYPO_LENGTH = 30

# `costs` is [kind, letter, letter], with a letter's code point taken modulo ALPHABET. Its two letters are:
REPLACED = 0  # the typed letter and the meant one
INSERTED = 1  # the letter before, and the extra one
DROPPED = 2  # the letter before, and the missing one
SWAPPED = 3  # the two letters as typed
KINDS, ALPHABET = 4, 128

# A hash lies in the bucket `hash mod buckets`, and its fingerprint is `hash mod FINGERPRINTS`.
# A bucket's cell is fingerprint · ENTRY_RANGE + entry, or -1.
BUCKET_WIDTH, FINGERPRINTS, ENTRY_RANGE = 8, 8191, 2**18
