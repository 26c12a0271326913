"""How lenses work. `tfconfig_msgs.lens` declares what they do."""
