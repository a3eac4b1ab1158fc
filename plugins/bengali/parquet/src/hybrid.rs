//! Parquet's mix of repeated and bit-packed runs, for values of up to 8 bits.

use crate::thrift::varint;

/// Fills `out` with the first values, or gives `None` if they are wider than a byte or too few.
pub fn decode(input: &[u8], bits: u8, out: &mut [u8]) -> Option<()> {
    match bits {
        0 => runs::<0>(input, out),
        1 => runs::<1>(input, out),
        2 => runs::<2>(input, out),
        3 => runs::<3>(input, out),
        4 => runs::<4>(input, out),
        5 => runs::<5>(input, out),
        6 => runs::<6>(input, out),
        7 => runs::<7>(input, out),
        8 => runs::<8>(input, out),
        _ => None,
    }
}

fn runs<const BITS: usize>(mut input: &[u8], mut out: &mut [u8]) -> Option<()> {
    while !out.is_empty() {
        let header = u32::try_from(varint(|| input.split_off_first().copied())?).ok()?;
        let count = (header >> 1) as usize;
        if header & 1 == 0 {
            let value = if BITS == 0 { 0 } else { *input.split_off_first()? };
            out.split_off_mut(..count.min(out.len()))?.fill(value);
        } else {
            // Here the count is of groups of 8 values, which take `BITS` bytes each.
            let run = out.split_off_mut(..out.len().min(count * 8))?;
            let packed = input;
            input = input.get((run.len() * BITS).div_ceil(8)..)?;
            unpack::<BITS>(packed, run);
        }
    }
    Some(())
}

/// Unpacks the start of `packed`. Bytes past the run are loaded too, as whole words are faster.
fn unpack<const BITS: usize>(packed: &[u8], out: &mut [u8]) {
    let group = |index: usize| spread::<BITS>(first_word(&packed[index * BITS..])).to_le_bytes();
    let (groups, rest) = out.as_chunks_mut();
    for (index, values) in groups.iter_mut().enumerate() {
        *values = group(index);
    }
    if !rest.is_empty() {
        rest.copy_from_slice(&group(groups.len())[..rest.len()]);
    }
}

/// The first 8 bytes as a number, with zeros for any that are missing.
fn first_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&word) => u64::from_le_bytes(word),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// Gives each of the word's lowest 8 values a byte of its own: by fours, by pairs, then singly.
fn spread<const BITS: usize>(word: u64) -> u64 {
    let split = |word: u64, values: usize, lanes: u64| {
        let low = ((1 << (values * BITS)) - 1) * lanes;
        word & low | (word >> (values * BITS) & low) << (values * 8)
    };
    let fours = split(word, 4, 1);
    let pairs = split(fours, 2, 0x0000_0001_0000_0001);
    split(pairs, 1, 0x0001_0001_0001_0001)
}
