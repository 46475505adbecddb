"""What an organisation is told by webhook, and how each delivery went."""
