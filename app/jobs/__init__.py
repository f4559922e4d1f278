"""The processes beside the web server: fits, summaries, backups, and their supervisor."""
