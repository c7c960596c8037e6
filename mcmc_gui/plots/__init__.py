"""What all plots are built from, on top of pyqtgraph, and their export as images."""
