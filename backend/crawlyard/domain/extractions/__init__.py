"""Extract jobs, and the result for each of their URLs."""
