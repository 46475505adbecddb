"""The warm role for calls that someone waits on. It holds no keys to stored data."""
