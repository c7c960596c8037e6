import sys

from benchmarks.features import main
from benchmarks.sections import keep_to_one_core

if __name__ == "__main__":
    keep_to_one_core()
    main(*sys.argv[1:2])
