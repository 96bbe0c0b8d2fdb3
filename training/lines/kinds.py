"""The kinds of excerpt that the network learns from. A kind's share is relative to the others'."""

from training.sources import Kind

KINDS = (
    # A voice in a mixture.
    Kind(12, "karaoke", "own", (-6, 4)),
    Kind(9, "karaoke", "karaoke", (-7, 5)),
    Kind(6, "karaoke", "backings", (-9, 3)),
    Kind(2, "karaoke", "songs", (-8, 3)),
    Kind(4, "voices", "own", (-8, 4)),
    Kind(4, "singers", "karaoke", (-7, 4)),
    Kind(5, "singers", "backings", (-9, 3)),
    Kind(1.5, "singers", "songs", (-8, 3)),
    Kind(1, "speakers", "backings", (-5, 10)),
    Kind(5, "sung", "own", (-8, 4)),
    Kind(1.5, "sung", "backings", (-8, 3)),
    Kind(1.5, "choirs", "own", (-7, 0)),
    # A voice, and an instrument that plays between its phrases or behind it.
    Kind(2.5, "karaoke", "songs", (-6, 5), fills=True),
    Kind(1.5, "singers", "songs", (-6, 5), fills=True),
    # Instruments.
    Kind(5, "keyboards", "own", (-9, 2), one_instrument=True),
    Kind(7, "pianos", "own", (-11, -3), one_instrument=True),
    Kind(8, "ensembles", "own", (-9, 0)),
    Kind(2.5, "orchestras", "own", (-4, 5)),
    Kind(6, "songs", "own", (-6, 6)),
    Kind(3, "instruments", "own", (-5, 7)),
    Kind(1, "songs", "karaoke", (0, 9)),
    Kind(0.7, "violins", "songs", (-3, 8)),
    Kind(0.5, "instruments", "drums", (-5, 10)),
    Kind(1.5, "additive", "own", (-4, 7)),
    # Solos.
    Kind(3, "karaoke", None),
    Kind(1.5, "singers", None),
    Kind(0.7, "speakers", None),
    Kind(0.5, "sung", None),
    Kind(2, "instruments", None),
    Kind(1.5, "songs", None),
    Kind(0.6, "violins", None),
    Kind(2.5, "additive", None),
    Kind(3.5, "tones", None),
    # No voice, and perhaps no line at all.
    Kind(1.2, None, "karaoke"),
    Kind(1.5, None, "backings"),
    Kind(0.7, None, "instruments"),
    Kind(2, None, "drums"),
    Kind(2.5, None, None),
)
