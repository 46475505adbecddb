"""What spans several domains. Each action that writes does so in one transaction."""
