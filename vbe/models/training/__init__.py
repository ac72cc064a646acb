"""What the attackers' training and the purifier's have in common."""
