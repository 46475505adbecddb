"""Gets users' behaviour files from a URL or a git repository. Nothing here runs them."""
