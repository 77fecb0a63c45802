"""The pages. Every module here is imported when the server starts."""
