//! The published solutions' lists of steps.

use std::collections::BTreeMap;

use host_random::Seed;
use host_vision::{Buffers, Image, Pipeline, Size, Step, View};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::noise;

#[derive(Deserialize)]
struct Recipe {
    input: Size,
    size: Size,
    train: Vec<Step>,
    evaluate: Vec<Step>,
    views: Vec<View>,
}

fn recipes() -> BTreeMap<String, Recipe> {
    toml::from_str(include_str!("../recipes.toml")).expect("valid recipes")
}

#[test]
fn recipes_end_at_the_models_size_and_only_training_is_random() {
    for (name, recipe) in recipes() {
        for (steps, is_random) in [(&recipe.train, true), (&recipe.evaluate, false)] {
            let pipeline = Pipeline::new(steps, recipe.size).unwrap();
            assert_eq!(pipeline.output_size(), Some(recipe.size), "{name}");
            assert_eq!(pipeline.output_size_from(Some(recipe.input)), Some(recipe.size), "{name}");
            assert_eq!(pipeline.is_random(), is_random, "{name}");
        }
        let image = noise(recipe.size, 1);
        let mut seen: Vec<Image> = Vec::new();
        for view in &recipe.views {
            view.check(recipe.size).unwrap();
            let found = view.apply(&image, &mut Buffers::default()).clone();
            assert!(found.size() == recipe.size && !seen.contains(&found), "{name}: {view:?}");
            seen.push(found);
        }
    }
}

/// Recorded runs replay only while these bits stay the same, whatever the CPU.
#[test]
fn training_images_keep_their_bits() {
    let (mut hasher, mut buffers) = (Sha256::new(), Buffers::default());
    for recipe in recipes().values() {
        let pipeline = Pipeline::new(&recipe.train, Size::square(75)).unwrap();
        for image in [noise(Size::new(90, 110), 1), noise(Size::new(90, 110), 3)] {
            for seed in 0..100 {
                hasher.update(pipeline.apply(&image, Seed::new(seed), &mut buffers).pixels());
            }
        }
    }
    assert_eq!(
        u64::from_be_bytes(*hasher.finalize().first_chunk().unwrap()),
        5_515_684_885_967_244_645
    );
}
