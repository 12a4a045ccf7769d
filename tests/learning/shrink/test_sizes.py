import pytest

from kerascomp import KerascompError
from kerascomp.learning.shrink.sizes import megabytes, parse_size


@pytest.mark.parametrize("size", ["", "MB", "-4MB", "40 MiB", "4,5MB", "1e400", None, True, float("nan")])
def test_what_is_no_size_is_refused(size):
    with pytest.raises(KerascompError, match="as in 40MB"):
        parse_size(size)


@pytest.mark.parametrize("size", [1, 99_999, 100_000, 2_300_001, 4_100_000, 1_234_567_890])
def test_a_printed_size_is_never_less_when_read_back(size):
    assert size <= parse_size(megabytes(size)) < size + 100_000
