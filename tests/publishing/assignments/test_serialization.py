import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from yad2k_utils.teaching.assignments.serialization import (
    compress_value,
    decode_value,
    decompress_value,
)

LEAVES = arrays.arrays(
    st.sampled_from(["bool", "uint8", "int64", "float32", "float64"]),
    arrays.array_shapes(min_dims=0, min_side=0, max_side=3),
) | st.one_of(st.none(), st.integers(), st.floats(), st.text("a'\"\n"))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.tuples(
        LEAVES, st.lists(LEAVES, max_size=2), st.dictionaries(st.integers(), LEAVES, max_size=2)
    )
)
def test_values_keep_their_types_shapes_and_contents(value):
    with np.printoptions(floatmode="unique"):
        assert repr(decompress_value(compress_value(value))) == repr(value)


def test_decode_value_refuses_a_dtype_of_unbounded_size():
    with pytest.raises(ValueError, match="expected an encoded"):
        decode_value({"array": ["a"], "dtype": "U1000", "shape": [1]})
