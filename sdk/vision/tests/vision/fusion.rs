//! Fused steps against the same steps applied one by one.

use host_vision::{Image, Size};

use crate::{difference, noise, pipeline, run};

const SIZE: Size = Size::new(45, 60);

fn fused_and_chained(steps: &[&str], image: &Image) -> (Image, Image) {
    let chained = steps.iter().fold(image.clone(), |image, step| run(&pipeline(step), &image, 0));
    let fused = run(&pipeline(&steps.join(",")), image, 0);
    assert_eq!(fused.size(), chained.size());
    (fused, chained)
}

const MOVES: [&str; 6] = [
    "{ name = 'pad', size = [50, 71], fill = 9 }",
    "{ name = 'transpose' }",
    "{ name = 'horizontal_flip' }",
    "{ name = 'center_crop', size = [66, 30] }",
    "{ name = 'pad', size = [70, 35], fill = 200 }",
    "{ name = 'vertical_flip' }",
];

#[test]
fn index_moves_are_exact() {
    for channels in [1, 3] {
        for first in 0..MOVES.len() {
            for last in first..MOVES.len() {
                let (fused, chained) =
                    fused_and_chained(&MOVES[first..=last], &noise(SIZE, channels));
                assert_eq!(fused, chained, "{first}..={last}");
            }
        }
    }
}

#[test]
fn moves_after_a_resampling_change_nothing() {
    let steps = [&["{ name = 'rotate', degrees = [33, 33] }"], &MOVES[..]].concat();
    let (fused, chained) = fused_and_chained(&steps, &noise(SIZE, 3));
    assert_eq!(fused, chained);
}

#[test]
fn a_resampling_after_moves_sees_their_edges_and_fills() {
    for border in ["'reflect'", "'replicate'", "{ fill = 77 }"] {
        let warp = format!(
            "{{ name = 'affine', scale = [0.4, 0.4], border = {border}, degrees = [20, 20], shift = [0, 0] }}"
        );
        for count in 1..=MOVES.len() {
            let (fused, chained) =
                fused_and_chained(&[&MOVES[..count], &[&warp]].concat(), &noise(SIZE, 3));
            let (largest, mean) = difference(fused.pixels(), chained.pixels());
            assert!(largest <= 1 && mean < 0.01, "{border} after {count}: {largest}, {mean}");
        }
    }
}

#[test]
fn several_resamplings_of_a_smooth_image_differ_little() {
    let ramp = Image::from_fn(SIZE, 3, |x, y, channel| (x + 2 * y + 40 * channel) as u8);
    let steps = [
        "{ name = 'rotate', degrees = [5, 5], border = 'replicate' }",
        "{ name = 'resize', size = [64, 80] }",
        "{ name = 'grid_distortion', stretch = [0.1, 0.1] }",
        "{ name = 'optical_distortion', strength = [0.3, 0.3] }",
        "{ name = 'rotate', degrees = [-40, -40] }",
    ];
    let (fused, chained) = fused_and_chained(&steps, &ramp);
    let (largest, mean) = difference(fused.pixels(), chained.pixels());
    // Chaining rounds five times, and smooths the ramp's folds at the mirrored edges.
    assert!(largest <= 4 && mean < 0.35, "{largest}, {mean}");
}

#[test]
fn a_warp_and_its_inverse_lose_no_detail() {
    let image = noise(SIZE, 1);
    let there_and_back =
        ["{ name = 'resize', size = [30, 40] }", "{ name = 'resize', size = [45, 60] }"];
    let (fused, chained) = fused_and_chained(&there_and_back, &image);
    let loss =
        |found: &Image| difference(&found.pixels()[1201..1259], &image.pixels()[1201..1259]).0;
    assert_eq!(loss(&fused), 0);
    assert!(loss(&chained) > 50);
}

#[test]
fn a_strong_shrink_is_resampled_on_its_own() {
    let steps = ["{ name = 'resize', size = [10, 14] }", "{ name = 'rotate', degrees = [33, 33] }"];
    let (fused, chained) = fused_and_chained(&steps, &noise(SIZE, 3));
    assert_eq!(fused, chained);
}

#[test]
fn value_tables_are_exact_and_leave_later_fills_alone() {
    let steps = [
        "{ name = 'pad', size = [50, 64], fill = 30 }",
        "{ name = 'rgb_shift', shift = [40, 40] }",
        "{ name = 'brightness_contrast', brightness = [-0.2, -0.2], contrast = [0.3, 0.3] }",
        "{ name = 'gamma', gamma = [0.7, 0.7] }",
        "{ name = 'pad', size = 70, fill = 100 }",
    ];
    for channels in [1, 3] {
        let (fused, chained) = fused_and_chained(&steps, &noise(SIZE, channels));
        assert_eq!(fused, chained);
    }
}
