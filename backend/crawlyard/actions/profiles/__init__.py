"""Login profiles, and the browsers in which members make them."""
