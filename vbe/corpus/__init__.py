"""Find, pair, decode and check speech, and read the lists and tables that come with it."""
