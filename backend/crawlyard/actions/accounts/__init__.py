"""Users and organisations: logins, invitations, members and their mail."""
