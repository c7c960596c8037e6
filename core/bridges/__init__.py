"""Models written for other libraries, as targets. Each library is imported only when used."""
