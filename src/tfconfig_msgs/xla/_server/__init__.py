"""An XlaService on jaxlib's CPU client.

The server holds all data and modules. jaxlib, which can abort or run for ever, lives in child
processes that keep only a cache, so killing one loses no handle.
"""
