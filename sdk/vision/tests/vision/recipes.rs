//! The published solutions' lists of steps.

use std::fs;

use host_random::Seed;
use host_testing::workspace;
use host_vision::{Buffers, Image, Pipeline, Size, Step, View};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::noise;

#[derive(Deserialize)]
struct Member {
    size: Size,
    #[serde(default)]
    prepare: Vec<Step>,
    augment: Vec<Step>,
    evaluate: Vec<Step>,
    #[serde(default)]
    views: Vec<View>,
}

impl Member {
    fn pipeline(&self, steps: &[Step], size: Size) -> Pipeline {
        Pipeline::new(&[&self.prepare, steps].concat(), size).expect("valid steps")
    }
}

/// One of each solution, and the augmented pass of the bias search.
fn members() -> [(&'static str, Member); 5] {
    let [bengali, bias, cassava, mut retinopathy] =
        ["bengali", "bengali-bias", "cassava", "retinopathy"].map(|name| -> Value {
            let text = fs::read_to_string(workspace().join(format!("solutions/{name}.toml")));
            toml::from_str(&text.expect("a solution")).expect("valid TOML")
        });
    let (mut with_cutout, mut search) = (bias["defaults"].clone(), bias["defaults"].clone());
    with_cutout["augment"][1]["p"] = json!(0.5);
    search["augment"] = bias["ensemble"]["bias"]["groups"][0]["augment"].clone();
    retinopathy["defaults"]["size"] = retinopathy["members"][0]["size"].clone();
    [
        ("bengali", &bengali["members"][0]),
        ("bengali-bias", &with_cutout),
        ("its search", &search),
        ("cassava", &cassava["defaults"]),
        ("retinopathy", &retinopathy["defaults"]),
    ]
    .map(|(name, table)| (name, Member::deserialize(table).expect("a member")))
}

#[test]
fn recipes_end_at_the_models_size_and_only_training_is_random() {
    for (name, member) in members() {
        for (steps, is_random) in [(&member.augment, true), (&member.evaluate, false)] {
            let pipeline = member.pipeline(steps, member.size);
            assert_eq!(pipeline.output_size(), Some(member.size), "{name}");
            assert_eq!(pipeline.is_random(), is_random, "{name}");
        }
        let image = noise(member.size, 1);
        let mut seen: Vec<Image> = Vec::new();
        for view in &member.views {
            view.check(member.size).unwrap();
            let found = view.apply(&image, &mut Buffers::default()).clone();
            assert!(found.size() == member.size && !seen.contains(&found), "{name}: {view:?}");
            seen.push(found);
        }
    }
}

/// Recorded runs replay only while these bits stay the same, whatever the CPU.
#[test]
fn training_images_keep_their_bits() {
    let (mut hasher, mut buffers) = (Sha256::new(), Buffers::default());
    for (_, member) in members() {
        let pipeline = member.pipeline(&member.augment, Size::square(75));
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
