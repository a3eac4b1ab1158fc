//! Which images are copies of one another, from their perceptual hashes.

mod groups;

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;

pub use self::groups::Groups;
use crate::{Result, Sheet, write_csv};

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
        let mut groups = Groups::new(prints.len());
        let mut distinct = BTreeMap::new();
        for (place, print) in prints.iter().enumerate() {
            groups.join(place, *distinct.entry(*print).or_insert(place));
        }
        // With one more part than bits that may differ, near prints agree on a whole part.
        let parts = (distance as usize + 1).min(BITS + 1);
        for part in 0..parts {
            let mut mask = [0_u64; 4];
            for bit in (part..BITS).step_by(parts) {
                mask[bit / 64] |= 1 << (bit % 64);
            }
            let key = |print: &Self| std::array::from_fn::<_, 4, _>(|at| print.0[at] & mask[at]);
            let mut sorted: Vec<_> =
                distinct.iter().map(|(print, place)| (key(print), *print, *place)).collect();
            sorted.par_sort_unstable();
            let pairs = sorted.par_chunk_by(|a, b| a.0 == b.0).flat_map_iter(|bucket| {
                let pairs = (0..bucket.len())
                    .flat_map(move |a| bucket[..a].iter().map(move |b| (&bucket[a], b)));
                pairs.filter(|(a, b)| a.1.distance(&b.1) <= distance).map(|(a, b)| (a.2, b.2))
            });
            for (a, b) in pairs.collect::<Vec<_>>() {
                groups.join(a, b);
            }
        }
        groups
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
    pub fn read(path: &Path) -> Result<(Vec<String>, Vec<Self>)> {
        let sheet = Sheet::read(path, &HEADER)?;
        let column = sheet.column(HEADER[1])?;
        let parse = |digits: &str| {
            let word = |at: usize| u64::from_str_radix(digits.get(16 * at..16 * at + 16)?, 16).ok();
            Some(Self([word(0)?, word(1)?, word(2)?, word(3)?]))
        };
        let prints = sheet.rows().map(|row| {
            parse(row.text(column)).ok_or_else(|| row.refuse(column, "64 hexadecimal digits"))
        });
        Ok((sheet.texts(HEADER[0])?, prints.collect::<Result<_>>()?))
    }
}

#[cfg(test)]
mod tests {
    use host_random::Seed;

    use super::*;

    #[test]
    fn grouping_finds_what_trying_every_pair_finds() {
        for distance in [0, 1, 7, 24, 64] {
            let mut draws = Seed::new(distance.into()).draws();
            let mut prints = Vec::new();
            for _ in 0..60 {
                let original = Fingerprint([0; 4].map(|_| draws.bits()));
                let mut copy = original;
                for bit in
                    draws.permutation(BITS).into_iter().take(distance as usize + draws.below(2))
                {
                    copy.0[bit / 64] ^= 1 << (bit % 64);
                }
                prints.extend([original, copy]);
            }
            let mut expected = Groups::new(prints.len());
            for (a, b) in (0..prints.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                if prints[a].distance(&prints[b]) <= distance {
                    expected.join(a, b);
                }
            }
            let found = Fingerprint::group(&prints, distance).sets();
            assert!((15..45).contains(&found.len()));
            assert_eq!(found, expected.sets());
        }
    }
}
