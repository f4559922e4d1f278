"""Every feature through every interface, on a usual input and on one ten times the size."""
