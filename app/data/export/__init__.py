"""A study's data as a Psych-DS data set."""

from catlab.app.data.export.contents import Contents
from catlab.app.data.export.writing import export_folder, stream_zip

__all__ = ["Contents", "export_folder", "stream_zip"]
