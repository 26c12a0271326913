"""Has TensorFlow 2.12 emit a function as HLO, and runs that on an XlaService.

Start `tfmsgs xla-serve` in another environment, and pass the address that it prints.
"""

import sys

import numpy as np
import tensorflow as tf

from tfconfig_msgs import xla

layer = tf.function(lambda x, weights: tf.nn.softmax(x @ weights), jit_compile=True)
random = np.random.default_rng(0)
arguments = [random.normal(size=shape).astype(np.float32) for shape in [(2, 3), (3, 4)]]
module = layer.experimental_get_compiler_ir(*map(tf.constant, arguments))(stage="hlo_serialized")

with xla.Client(sys.argv[1]) as client:
    result = client.run(module, *arguments)

print(result)
np.testing.assert_allclose(result, layer(*arguments), rtol=1e-5)
print("The server agrees with TensorFlow.")
