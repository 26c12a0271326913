"""Allocation records: from the lines of a log to each allocator's live buffers."""
