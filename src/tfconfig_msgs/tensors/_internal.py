"""What the readers of weights need of this package, and users are not promised. It needs NumPy."""

from tfconfig_msgs.tensors._arrays import typed_values, viewed_as
from tfconfig_msgs.tensors._dtypes import element_of

__all__ = ["element_of", "typed_values", "viewed_as"]
