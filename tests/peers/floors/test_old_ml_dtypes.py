"""TensorFlow 2.16 holds ml_dtypes at 0.3, so we allow that, and refuse the types that it lacks."""

import pytest

from tfconfig_msgs import DecodeError
from tfconfig_msgs.pb.tensor_pb2 import TensorProto
from tfconfig_msgs.tensors import to_numpy


@pytest.mark.parametrize("dtype", ["DT_INT2", "DT_UINT2", "DT_FLOAT4_E2M1FN"])
def test_a_newer_type_names_the_release_that_has_it(dtype):
    with pytest.raises(DecodeError, match=rf"{dtype} needs a newer ml_dtypes: 0\.5"):
        to_numpy(TensorProto(dtype=dtype))
