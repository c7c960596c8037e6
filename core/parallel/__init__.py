"""Where the density is called: in this thread, or on threads, processes or a cluster."""
