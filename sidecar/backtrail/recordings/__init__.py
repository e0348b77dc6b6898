"""Private. Finds recordings and reads them, whatever their format."""
