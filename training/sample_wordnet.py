"""Builds the part of WordNet that `sample:en` carries. Run it after `training.samples en`.

python -m training.sample_wordnet
"""

import click

from kerascomp.lexicon.sample import FILE, write_part
from kerascomp.lexicon.wordnet import read_wordnet
from kerascomp.vectors.samples import read_sample


@click.command(help=__doc__)
def main() -> None:
    write_part(read_wordnet(), read_sample("en").words, FILE)
    print(f"{FILE}: {FILE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
