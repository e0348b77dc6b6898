"""The Foxglove panel and its layout, as `scripts/generate` builds them from foxglove-extension/."""
