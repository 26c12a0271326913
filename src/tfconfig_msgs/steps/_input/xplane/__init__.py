"""The parts of the reader of profiles: devices, hosts, and the names of their work."""
