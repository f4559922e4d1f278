"""Users' tables in, CSV out, and the validated trial table on top of both."""
