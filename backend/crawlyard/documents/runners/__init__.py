"""One module for each tool, with its `run` and its `probe`. Only a child process imports them."""
