"""What is kept: runs and their evidence, bundles, snapshots and accounts."""
