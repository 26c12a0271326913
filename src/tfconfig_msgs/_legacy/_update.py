"""Named by pickles of 0.1.0."""

from tfconfig_msgs.lens import Update as Update
from tfconfig_msgs.lens import updated as updated
