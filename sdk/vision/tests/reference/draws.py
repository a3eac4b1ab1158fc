"""The streams of `host_random`, so that a reference can be given the values that a step drew."""

import math
import struct
from hashlib import sha256

MASK = 2**64 - 1


def rotate(word, count):
    return (word << count | word >> (64 - count)) & MASK


class Draws:
    """What the first step of a pipeline draws under `Seed::new(seed)`, after its chance."""

    def __init__(self, seed):
        state = bytes(32)
        for index in (seed, 0):
            state = sha256(state + b"i" + struct.pack("<Q", index)).digest()
        self.state = struct.unpack("<4Q", state)
        self.bits()

    def bits(self):
        a, b, c, d = self.state
        self.state = (a ^ d ^ b, b ^ c ^ a, c ^ a ^ (b << 17 & MASK), rotate(d ^ b, 45))
        return (rotate((a + d) & MASK, 23) + a) & MASK

    def uniform(self, low=0.0, high=1.0):
        return low + (high - low) * ((self.bits() >> 11) / 2**53)

    def below(self, count):
        return self.bits() * count >> 64

    def normal(self):
        return math.sqrt(-2 * math.log(1 - self.uniform())) * math.cos(math.tau * self.uniform())
