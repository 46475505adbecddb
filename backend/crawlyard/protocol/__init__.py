"""What the roles exchange: crawl configuration, states, and the messages of a run."""
