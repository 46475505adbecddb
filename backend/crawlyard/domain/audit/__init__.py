"""Who changed what in an organisation, which keys were used, and whose logins failed."""
