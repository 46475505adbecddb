"""The live queue of one run, in its Redis. A working copy: the ledger is the truth."""
