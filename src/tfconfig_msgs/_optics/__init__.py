"""The run-time side of lenses. `tfconfig_msgs.lens` declares what they do."""
