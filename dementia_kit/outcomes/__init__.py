"""Whether groups matter: decline, time to an event, trial size and replication."""
