//! CutMix, MixUp and pair patches.

use host_random::Seed;
use host_vision::{Mix, Mixed, PairPatch, Size};

use crate::chance::{assert_rates, assert_uniform};
use crate::{flat, parse};

const SIZE: Size = Size::new(20, 30);
const VALUES: [u8; 4] = [0, 60, 130, 250];

/// Mixes a batch of four flat images.
fn mix(mix: &Mix, seed: u64) -> (Vec<Vec<u8>>, Option<Mixed>) {
    let mut batch = VALUES.map(|value| vec![value; 3 * SIZE.area()]).concat();
    let mixed = mix.apply(&mut batch, SIZE, 3, Seed::new(seed));
    (batch.chunks(3 * SIZE.area()).map(<[u8]>::to_vec).collect(), mixed)
}

#[test]
fn cut_mix_weighs_labels_by_the_area_that_it_pasted() {
    let cut_mix = parse("{ name = 'cut_mix', clip = [0.3, 0.4] }").unwrap();
    let mut largest = 0;
    for seed in 0..1000 {
        let (rows, mixed) = mix(&cut_mix, seed);
        let Mixed { partners, weight } = mixed.unwrap();
        let pasted = ((1.0 - weight) * 600.0).round() as usize;
        for (row, (own, &partner)) in rows.iter().zip(VALUES.iter().zip(&partners)) {
            let foreign: Vec<_> = row.iter().copied().filter(|value| value != own).collect();
            assert_eq!(
                foreign,
                vec![VALUES[partner]; if VALUES[partner] == *own { 0 } else { 3 * pasted }]
            );
        }
        largest = largest.max(pasted);
    }
    // The sides are at most ⌊√0.7 × 20⌋ and ⌊√0.7 × 30⌋.
    assert_eq!(largest, 16 * 25);
}

#[test]
fn mix_up_blends_with_a_shuffled_batch_at_a_beta_weight() {
    let mix_up = parse("{ name = 'mix_up', p = 0.4 }").unwrap();
    let outcomes: Vec<_> = (0..2000).map(|seed| mix(&mix_up, seed)).collect();
    for (rows, mixed) in &outcomes {
        let unmixed = Mixed { partners: vec![0; 4], weight: 1.0 };
        let Mixed { partners, weight } = mixed.as_ref().unwrap_or(&unmixed);
        for (row, (&own, &partner)) in rows.iter().zip(VALUES.iter().zip(partners)) {
            let expected = weight * f64::from(own) + (1.0 - weight) * f64::from(VALUES[partner]);
            assert!(row.iter().all(|&value| (f64::from(value) - expected).abs() < 0.501));
        }
    }
    assert_rates(outcomes.iter().map(|outcome| outcome.1.is_some()), &[0.6, 0.4]);
    let mixed = outcomes.iter().filter_map(|outcome| outcome.1.as_ref());
    assert_rates(mixed.clone().map(|mixed| &mixed.partners), &[1.0 / 24.0; 24]);
    assert_uniform(mixed.map(|mixed| mixed.weight), 0.0, 1.0, 0.0);
}

#[test]
fn a_batch_of_one_pixel_mixes_with_itself() {
    for text in ["{ name = 'cut_mix' }", "{ name = 'mix_up', alpha = 0.001 }"] {
        let mut batch = [77];
        let mixed = parse::<Mix>(text).unwrap().apply(&mut batch, Size::square(1), 1, Seed::new(0));
        assert_eq!((batch, mixed.unwrap().partners), ([77], vec![0]));
    }
}

#[test]
fn a_pair_patch_is_a_square_inside_the_image() {
    let patch: PairPatch = parse("{ p = 0.2, side = 18 }").unwrap();
    let regions: Vec<_> = (0..2000).map(|seed| patch.draw(Seed::new(seed), SIZE)).collect();
    assert_rates(
        regions.iter().map(|region| region.map(|region| region.top)),
        &[0.8, 0.2 / 3.0, 0.2 / 3.0, 0.2 / 3.0],
    );

    let region = regions.iter().flatten().next().unwrap();
    let mut pixels = vec![0; 3 * SIZE.area()];
    region.copy(&flat(SIZE, 3, 1), &mut pixels);
    assert_eq!(pixels.iter().map(|&value| usize::from(value)).sum::<usize>(), 18 * 18 * 3);
    assert_eq!(
        pixels.iter().position(|&value| value == 1),
        Some((region.top * 30 + region.left) * 3)
    );

    let large = PairPatch { p: 1.0, side: 150 };
    assert_eq!(large.draw(Seed::new(0), SIZE).unwrap().size, SIZE);
}

#[test]
fn mistakes_are_named() {
    let fault = |text| parse::<Mix>(text).and_then(|mix| mix.check()).unwrap_err();
    assert!(fault("{ name = 'mix_up', alpha = 0 }").starts_with("`alpha` must be from 0.001"));
    assert!(
        fault("{ name = 'cut_mix', clip = [0.4, 0.3] }")
            .starts_with("`clip` must have its lower bound first")
    );
    assert!(
        fault("{ name = 'cut_mix', alfa = 1 }")
            .starts_with("unknown field `alfa`, expected one of")
    );
    assert!(PairPatch { p: 1.0, side: 0 }.check().unwrap_err().starts_with("`side`"));
}
