"""What runs inside the peers, in their own environments. It imports little, as they are timed."""
