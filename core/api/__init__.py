"""The public Run, Session and Job, which give the records their verbs."""
