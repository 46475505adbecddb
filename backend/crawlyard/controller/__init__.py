"""Takes each run through its life, and does durable tasks. Any number of replicas may run."""
