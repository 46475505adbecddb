"""The one place that decides which addresses the platform may dial for a user."""
