"""Users and their access: logins, API keys, invitations, members and their mail."""
