use std::collections::{BTreeMap, BTreeSet};

use host_random::Seed;
use host_tables::{Assignment, Folds, Result, Rows};
use serde::Deserialize;

use crate::{assert_refused, layout, reference};

fn assign(folds: &Folds, labels: &[Vec<u32>], texts: &[impl ToString]) -> Result<Assignment> {
    let texts: Vec<String> = texts.iter().map(ToString::to_string).collect();
    let texts = (!texts.is_empty()).then_some(texts.as_slice());
    folds.assign(&Rows { labels, groups: texts, given: texts })
}

const NO_TEXTS: &[&str] = &[];

/// Like graphemes: groups of uneven size whose rows share three long-tailed labels.
fn graphemes(seed: u64) -> (Vec<Vec<u32>>, Vec<usize>) {
    let mut draws = Seed::new(seed).draws();
    let (mut labels, mut groups) = (vec![Vec::new(); 3], Vec::new());
    for group in 0..300 {
        let size = 1 + draws.below(12);
        groups.extend(vec![group; size]);
        for (target, classes) in labels.iter_mut().zip([40.0, 11.0, 7.0]) {
            target.extend(vec![(classes * draws.unit() * draws.unit()) as u32; size]);
        }
    }
    (labels, groups)
}

/// For each value, the folds of its rows.
fn folds_by<T: Ord + Copy>(values: &[T], assignment: &Assignment) -> Vec<Vec<Option<u32>>> {
    let mut folds = BTreeMap::<T, Vec<_>>::new();
    for (&value, &fold) in values.iter().zip(&assignment.held_out_in) {
        folds.entry(value).or_default().push(fold);
    }
    folds.into_values().collect()
}

fn count(folds: &[Option<u32>], fold: u32) -> usize {
    folds.iter().filter(|&&other| other == Some(fold)).count()
}

/// The gap between the largest and the smallest of five folds.
fn gap(folds: &[Option<u32>]) -> usize {
    let sizes = || (0..5).map(|fold| count(folds, fold));
    sizes().max().unwrap() - sizes().min().unwrap()
}

#[test]
fn stratified_folds_equal_scikit_learns() {
    #[derive(Deserialize)]
    struct Case {
        labels: Vec<u32>,
        count: usize,
        seed: u32,
        folds: Vec<Option<u32>>,
    }
    for Case { labels, count, seed, folds } in reference::<Vec<Case>>("folds.json") {
        let found = assign(&Folds::Stratified { count, seed }, &[labels], NO_TEXTS).unwrap();
        assert_eq!((found.count, found.held_out_in), (count, folds));
    }
}

#[test]
fn cassava_gets_its_published_folds() {
    let Some(data) = host_testing::shared_data() else {
        return;
    };
    let path = data.join("predictions/cassava_labels.csv");
    let labels = layout("image_id", &[("label", 5)]).read_file(&path).unwrap();
    let folds = Folds::Stratified { count: 5, seed: 13353 };
    let found = assign(&folds, &labels.values, NO_TEXTS).unwrap();
    assert_eq!(found.held_out_in[..10], [0, 3, 4, 2, 0, 3, 2, 3, 2, 4].map(Some));
}

#[test]
fn groups_stay_whole_and_the_seed_moves_them() {
    let (labels, groups) = graphemes(0);
    let kinds: [fn(u32) -> Folds; 3] = [
        |seed| Folds::Grouped { count: 5, seed },
        |seed| Folds::MultilabelGrouped { count: 5, seed },
        |seed| Folds::Holdout { share: 0.2, seed, grouped: true },
    ];
    for kind in kinds {
        let [first, again, other] = [0, 0, 1].map(|s| assign(&kind(s), &labels, &groups).unwrap());
        assert_eq!(first, again);
        assert_ne!(first, other);
        for folds in folds_by(&groups, &first) {
            assert!(folds.iter().all(|&fold| fold == folds[0]));
        }
        assert!(kind(0).needs_groups());
        assert_refused(assign(&kind(0), &labels, NO_TEXTS), &["need groups"]);
    }
}

#[test]
fn iterative_stratification_spreads_every_class() {
    for seed in 0..10 {
        let (labels, groups) = graphemes(seed.into());
        let plain = assign(&Folds::Grouped { count: 5, seed }, &labels, &groups).unwrap();
        let folds = Folds::MultilabelGrouped { count: 5, seed };
        let stratified = assign(&folds, &labels, &groups).unwrap();
        let unevenness = |assignment| -> usize {
            let classes = labels.iter().flat_map(|target| folds_by(target, assignment));
            classes.map(|folds| gap(&folds)).sum()
        };
        assert!(unevenness(&stratified) * 2 < unevenness(&plain));
        assert!(stratified.held_out_in.iter().all(Option::is_some));
        assert!(gap(&plain.held_out_in) <= 1);
        assert!(gap(&stratified.held_out_in) < groups.len() / 50);
    }
}

#[test]
fn a_holdout_takes_its_share_and_leaves_every_class_in_training() {
    for (seed, grouped) in (0..20).zip([false, true].into_iter().cycle()) {
        let (mut labels, groups) = graphemes(seed.into());
        for row in 0..10 {
            labels[row % 3][row * 50] = 100 + row as u32;
        }
        let folds = Folds::Holdout { share: 0.2, seed, grouped };
        let found = assign(&folds, &labels, &groups).unwrap();
        assert_eq!(found.count, 1);
        let excess = |folds: &[Option<u32>]| count(folds, 0) as f64 - 0.2 * folds.len() as f64;
        // To the nearest row, or to within half of the largest group.
        assert!(excess(&found.held_out_in).abs() <= if grouped { 6.5 } else { 0.5 });
        for folds in labels.iter().flat_map(|target| folds_by(target, &found)) {
            assert!(folds.contains(&None));
        }
        let classes = folds_by(&labels[0], &found);
        assert!(grouped || classes.iter().all(|folds| excess(folds).abs() <= 1.0));
    }
}

#[test]
fn a_column_is_renumbered_from_zero() {
    let folds = Folds::Column { column: "kfold".to_owned() };
    let labels = [vec![0; 5]];
    let found = assign(&folds, &labels, &["10", "2.0", "", "-1", "2"]).unwrap();
    assert_eq!((found.count, found.held_out_in), (2, vec![Some(1), Some(0), None, None, Some(0)]));
    let words = assign(&folds, &labels, &["0", "1", "valid", "1", "0"]);
    assert_refused(words, &["`kfold` is `valid` in data row 3"]);
    assert_refused(assign(&folds, &labels, &["1"; 5]), &["to train on", "two fold numbers"]);
}

#[test]
fn no_split_trains_one_model_on_every_row() {
    let found = assign(&Folds::None {}, &[vec![0, 1]], NO_TEXTS).unwrap();
    assert_eq!((found.count, found.held_out_in), (1, vec![None; 2]));
    assert_refused(assign(&Folds::None {}, &[vec![]], NO_TEXTS), &["no labelled rows"]);
}

#[test]
fn tiny_data_splits_exactly_when_every_fold_can_have_rows() {
    let mut draws = Seed::new(0).draws();
    for seed in 0..300 {
        let (rows, count) = (1 + draws.below(9), 2 + draws.below(4));
        let mut column = |values| (0..rows).map(|_| draws.below(values) as u32).collect();
        let (labels, groups): ([Vec<u32>; 2], Vec<u32>) = ([column(4), column(2)], column(6));
        let distinct = groups.iter().collect::<BTreeSet<_>>().len();
        for (folds, units) in [
            (Folds::Stratified { count, seed }, rows),
            (Folds::Grouped { count, seed }, distinct),
            (Folds::MultilabelGrouped { count, seed }, distinct),
        ] {
            match assign(&folds, &labels, &groups) {
                Ok(found) => assert!(units >= count && found.count == count),
                Err(error) => assert!(units < count && error.to_string().contains("lower `count`")),
            }
        }
    }
    let holdout = Folds::Holdout { share: 0.5, seed: 0, grouped: false };
    assert_refused(assign(&holdout, &[vec![0, 1, 2]], NO_TEXTS), &["to hold out", "add rows"]);
}
