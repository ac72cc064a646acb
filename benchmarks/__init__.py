"""Each peer beside this project, in one run, on the same audio and cores."""
