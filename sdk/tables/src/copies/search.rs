//! Finds near fingerprints among those that agree under a mask.

use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

use hashbrown::DefaultHashBuilder;
use rayon::prelude::*;

use super::{Fingerprint, Groups};

pub(super) fn group(prints: &[Fingerprint], distance: u32, masks: &[Fingerprint]) -> Groups {
    // The sets do not depend on the order of the joins.
    let groups = Mutex::new(Groups::new(prints.len()));
    masks.par_iter().for_each_init(Vec::new, |sorted, mask| {
        let links = links_under(mask, prints, distance, sorted);
        let mut groups = groups.lock().unwrap_or_else(PoisonError::into_inner);
        for (a, b) in links {
            groups.join(a, b);
        }
    });
    groups.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// `sorted` is room for one number a print: a hash of its masked bits, and below that its place.
fn links_under(
    Fingerprint(mask): &Fingerprint,
    prints: &[Fingerprint],
    distance: u32,
    sorted: &mut Vec<u64>,
) -> Vec<(usize, usize)> {
    let hasher = DefaultHashBuilder::default();
    let entry = |(Fingerprint(words), place): (&Fingerprint, u32)| {
        let [a, b, c, d] = std::array::from_fn(|at| words[at] & mask[at]);
        hasher.hash_one((a, b, c, d)) << 32 | u64::from(place)
    };
    sorted.clear();
    sorted.extend(prints.iter().zip(0..).map(entry));
    sorted.sort_unstable();

    let (mut links, mut bucket) = (Vec::new(), Vec::new());
    for alike in sorted.chunk_by(|a, b| a >> 32 == b >> 32).filter(|alike| alike.len() > 1) {
        let places = alike.iter().map(|&entry| entry as u32 as usize);
        bucket.clear();
        bucket.extend(places.map(|place| (prints[place], place)));
        link(&mut bucket, distance, &mut links);
    }
    links
}

/// Links each print once, to one that has reached it. So a crowd of copies, such as blank images,
/// costs one comparison and one link each.
fn link(bucket: &mut [(Fingerprint, usize)], distance: u32, links: &mut Vec<(usize, usize)>) {
    let mut reached = 0;
    for at in 0..bucket.len() {
        let ((print, place), unreached) = (bucket[at], reached.max(at + 1));
        reached = unreached;
        for other in unreached..bucket.len() {
            if print.distance(&bucket[other].0) <= distance {
                links.push((place, bucket[other].1));
                bucket.swap(other, reached);
                reached += 1;
            }
        }
    }
}
