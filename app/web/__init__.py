"""The Flask application: participants' pages, the dashboard and recruitment."""
