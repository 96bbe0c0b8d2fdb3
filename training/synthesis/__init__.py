"""Music with exact labels: composed at random, then played by sound fonts or additive synthesis."""
