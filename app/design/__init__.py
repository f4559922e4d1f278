"""Study files, and the designs and stimulus files that are made from them."""

from catlab.app.design.files import StudyError, builtin_names, load_study, parse_study, read_source
from catlab.app.design.schema import Study

__all__ = ["Study", "StudyError", "builtin_names", "load_study", "parse_study", "read_source"]
