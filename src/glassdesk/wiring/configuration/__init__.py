"""Every setting, described once, and the changes that the Settings page may make."""
