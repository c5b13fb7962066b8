"""The memory and peripherals around a core, one file a chip."""
