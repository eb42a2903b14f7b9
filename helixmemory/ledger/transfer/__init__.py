"""Whole users and stores on their way in or out: export, import, backup and migration."""
