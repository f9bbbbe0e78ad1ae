# Recorded programs.
