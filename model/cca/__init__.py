"""Two-dimensional CCA, as the paper has it and as the service trains it. Start reading here."""
