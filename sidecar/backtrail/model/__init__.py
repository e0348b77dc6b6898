"""Private. The generated contract and the errors, which every other floor may import."""
