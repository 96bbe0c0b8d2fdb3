"""The recipe that trains Descant's salience network. See docs/training.md."""
