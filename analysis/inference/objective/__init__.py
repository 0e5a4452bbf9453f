"""From data and a function to something to maximise: `observations`, `calling`, `likelihood`."""
