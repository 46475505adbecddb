"""Who changed what in an organisation."""
