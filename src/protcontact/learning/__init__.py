"""Training, devices and weight files, for any network."""
