"""MongoDB and S3. The only package that names their drivers."""
