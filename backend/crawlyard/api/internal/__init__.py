"""The routes that workers call."""
