"""Write the simulated samples and their true effects."""

import argparse
from pathlib import Path

from liftscope.simulate.sample_tables import write_samples

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m liftscope.simulate", description=__doc__)
    parser.add_argument("folder", type=Path)
    write_samples(parser.parse_args().folder)
