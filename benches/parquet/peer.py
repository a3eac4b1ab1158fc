"""Times pandas on parquet files, and prints the seconds, the number of images and a checksum."""

import sys
import time

import numpy as np
import pandas as pd

# The pixels that the `read_parquet` example's checksum takes.
SAMPLE = [str(pixel) for pixel in range(0, 137 * 236, 997)]


def main() -> None:
    seconds, sums = 0.0, []
    for file in sys.argv[1:]:
        start = time.perf_counter()
        frame = pd.read_parquet(file)
        seconds += time.perf_counter() - start
        sums.append(frame[SAMPLE].to_numpy(np.int64).sum(axis=1))
        del frame
    images = np.concatenate(sums)
    print(seconds, len(images), images @ np.arange(1, len(images) + 1))


if __name__ == "__main__":
    main()
