"""Users' files and stored runs in; the trial table, its scores and the export out."""
