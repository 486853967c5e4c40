"""What every layer uses: errors, the terminal, safe writes, and how figures are written."""
