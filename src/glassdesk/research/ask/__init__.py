"""`ask`: a supervisor and four specialists answer free questions."""
