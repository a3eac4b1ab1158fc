//! Masks of bits, such that any two near fingerprints agree under at least one.
//!
//! The bits are dealt into so many parts that near prints differ in fewer than `rank` bits of one.
//! Each bit of a part has a label of `rank` bits, and each such number `v` gives a mask: the bits
//! whose label shares an odd number of ones with it. Fewer than `rank` labels always leave a `v`
//! that picks none of them. (R. Pagh, "Locality-sensitive hashing without false negatives".)
//!
//! A higher rank gives more masks, but wider ones, which fewer prints pass by chance.

use super::{BITS, Fingerprint};

pub(super) const HIGHEST_RANK: usize = 6;
/// How many comparisons take as long as sorting one print under one mask.
const SORTING_COST: f64 = 8.0;
/// A bit of Bengali's prints tells 0.95 of what a coin would. The rest allows for reading the prints
/// that meet by chance from all over memory.
const WORTH_OF_A_BIT: f64 = 0.8;

/// The masks that promise the least work for so many prints.
pub(super) fn cheapest(prints: usize, distance: u32) -> Vec<Fingerprint> {
    let cost_of = |mask: &Fingerprint| {
        let width = f64::from(mask.distance(&Fingerprint([0; 4])));
        SORTING_COST + prints as f64 / 2.0 / libm::exp2(WORTH_OF_A_BIT * width)
    };
    let cost = |masks: &[Fingerprint]| masks.iter().map(cost_of).sum::<f64>();
    let choices = (1..=HIGHEST_RANK).map(|rank| masks(distance, rank));
    choices.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or_default()
}

pub(super) fn masks(distance: u32, rank: usize) -> Vec<Fingerprint> {
    let (parts, labels) = ((distance as usize).min(BITS) / rank + 1, 1..1_usize << rank);
    let mask = |part: usize, v: usize| {
        let mut words = [0; 4];
        for (bit, label) in (part..BITS).step_by(parts).zip(labels.clone().cycle()) {
            words[bit / 64] |= u64::from((label & v).count_ones() % 2) << (bit % 64);
        }
        Fingerprint(words)
    };
    (0..parts).flat_map(|part| labels.clone().map(move |v| mask(part, v))).collect()
}
