"""The network that follows the lead, the voice and the bass. The library does not load its model file yet."""
