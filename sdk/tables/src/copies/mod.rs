//! Which images are copies of one another, from their perceptual hashes.

mod covering;
mod groups;
mod search;

use std::path::Path;

pub use self::groups::Groups;
use crate::{Ids, Result, Sheet, write_csv};

const BITS: usize = 256;
const HEADER: [&str; 2] = ["id", "fingerprint"];

/// An image's perceptual hash. Copies differ in a few bits, and unrelated photos in about half.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint(pub [u64; 4]);

impl Fingerprint {
    /// The number of bits that differ.
    #[inline]
    pub fn distance(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a ^ b).count_ones()).sum()
    }

    /// Joins all that differ in at most `distance` bits, without trying every pair.
    pub fn group(prints: &[Self], distance: u32) -> Groups {
        search::group(prints, distance, &covering::cheapest(prints.len(), distance))
    }

    /// Writes a CSV of `id,fingerprint`, the latter as 64 hexadecimal digits.
    pub fn write(path: &Path, ids: &[String], prints: &[Self]) -> Result<()> {
        let digits = |Self([a, b, c, d]): &Self| format!("{a:016x}{b:016x}{c:016x}{d:016x}");
        write_csv(
            path,
            &HEADER,
            ids.iter().zip(prints).map(|(id, print)| vec![id.clone(), digits(print)]),
        )
    }

    /// Reads the ids and fingerprints that [`Fingerprint::write`] wrote.
    pub fn read(path: &Path) -> Result<(Ids, Vec<Self>)> {
        let sheet = Sheet::read(path, &HEADER)?;
        let (id, column) = (sheet.column(HEADER[0])?, sheet.column(HEADER[1])?);
        let prints = sheet.rows().map(|row| {
            Self::parse(row.text(column)).ok_or_else(|| row.refuse(column, "64 hexadecimal digits"))
        });
        Ok((sheet.rows().map(|row| row.text(id)).collect(), prints.collect::<Result<_>>()?))
    }

    fn parse(digits: &str) -> Option<Self> {
        let word = |at: usize| u64::from_str_radix(digits.get(16 * at..16 * at + 16)?, 16).ok();
        Some(Self([word(0)?, word(1)?, word(2)?, word(3)?])).filter(|_| digits.len() == BITS / 4)
    }
}

#[cfg(test)]
mod tests {
    use host_random::Seed;

    use super::*;

    /// Chains whose every link is at the distance or just past it, some with equal prints.
    fn chains(distance: u32, seed: Seed) -> Vec<Fingerprint> {
        let (mut draws, mut prints) = (seed.draws(), Vec::new());
        for _ in 0..60 {
            let mut print = Fingerprint([0; 4].map(|_| draws.bits()));
            for _ in 0..=draws.below(5) {
                prints.extend(vec![print; 1 + draws.below(5) / 4]);
                let changed = distance as usize + draws.below(2);
                for bit in draws.permutation(BITS).into_iter().take(changed) {
                    print.0[bit / 64] ^= 1 << (bit % 64);
                }
            }
        }
        draws.shuffle(&mut prints);
        prints
    }

    fn by_trying_every_pair(prints: &[Fingerprint], distance: u32) -> Vec<Vec<usize>> {
        let mut groups = Groups::new(prints.len());
        for (a, b) in (0..prints.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            if prints[a].distance(&prints[b]) <= distance {
                groups.join(a, b);
            }
        }
        groups.sets()
    }

    #[test]
    fn every_rank_finds_what_trying_every_pair_finds() {
        for distance in [0, 1, 7, 16, 24, 64, 110, 256] {
            let prints = chains(distance, Seed::new(distance.into()));
            let expected = by_trying_every_pair(&prints, distance);
            assert!(expected.len() > 30 || distance > 64);
            assert_eq!(Fingerprint::group(&prints, distance).sets(), expected);
            for rank in 1..=covering::HIGHEST_RANK {
                let masks = covering::masks(distance, rank);
                assert_eq!(search::group(&prints, distance, &masks).sets(), expected, "{rank}");
            }
        }
    }

    /// Random differences are seldom spread so evenly that they leave only one mask.
    #[test]
    fn a_mask_is_left_however_evenly_the_differences_are_spread() {
        let mut draws = Seed::new(0).draws();
        for (distance, rank) in (0..=64).zip((1..=covering::HIGHEST_RANK).cycle().skip(2)) {
            for distance in [distance, 64 - distance / 2] {
                let mut left = covering::masks(distance, rank);
                for _ in 0..distance {
                    let misses =
                        |bit: usize| move |it: &Fingerprint| it.0[bit / 64] >> (bit % 64) & 1 == 0;
                    let spared = |bit: &usize| left.iter().filter(|it| misses(*bit)(it)).count();
                    let worst = draws.permutation(BITS).into_iter().min_by_key(spared).unwrap();
                    left.retain(misses(worst));
                }
                assert!(!left.is_empty(), "{distance} bits at rank {rank}");
            }
        }
    }
}
