//! The distributions of what steps draw, measured from the images that they make.

use std::collections::BTreeMap;

use host_vision::{Image, Region, Size};

use crate::{flat, noise, pipeline, run};

const DRAWS: u64 = 4000;

fn measure<T>(steps: &str, image: &Image, read: impl Fn(&Image) -> T) -> Vec<T> {
    let pipeline = pipeline(steps);
    (0..DRAWS).map(|seed| read(&run(&pipeline, image, seed))).collect()
}

/// The Kolmogorov-Smirnov test at the 0.1% level, with `slack` for measuring in whole pixels.
#[track_caller]
pub fn assert_uniform(values: impl IntoIterator<Item = f64>, low: f64, high: f64, slack: f64) {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    assert!(values[0] >= low - slack && values[values.len() - 1] <= high + slack, "{values:?}");
    for (rank, value) in values.iter().enumerate() {
        let gap = ((value - low) / (high - low) - rank as f64 / count).abs();
        assert!(gap < 1.95 / count.sqrt() + slack / (high - low), "{value} at rank {rank}");
    }
}

/// The outcomes, in sorted order, come at these rates, within four standard errors.
#[track_caller]
pub fn assert_rates<T: Ord>(outcomes: impl IntoIterator<Item = T>, rates: &[f64]) {
    let mut counts = BTreeMap::new();
    for outcome in outcomes {
        *counts.entry(outcome).or_insert(0.0) += 1.0;
    }
    assert_eq!(counts.len(), rates.len());
    let total: f64 = counts.values().sum();
    for (count, rate) in counts.values().zip(rates) {
        assert!(
            (count / total - rate).abs() <= 4.0 * (rate * (1.0 - rate) / total).sqrt(),
            "{count} of {total}"
        );
    }
}

/// Red is x and green is y, so an output pixel tells where it came from.
fn ruler(size: Size) -> Image {
    Image::from_fn(size, 3, |x, y, channel| [x, y, 0][channel] as u8)
}

fn origin(image: &Image, x: usize, y: usize) -> [f64; 2] {
    [0, 1].map(|channel| f64::from(image.pixels()[(y * image.size().width + x) * 3 + channel]))
}

fn first(image: &Image) -> f64 {
    f64::from(image.pixels()[0])
}

/// The rectangle of a grey image that is not `ground`.
fn hole(image: &Image, ground: u8) -> Option<Region> {
    let width = image.size().width;
    let start = image.pixels().iter().position(|&value| value != ground)?;
    let end = image.pixels().iter().rposition(|&value| value != ground)?;
    let size = Size::new(end / width - start / width + 1, end % width - start % width + 1);
    assert_eq!(image.pixels().iter().filter(|&&value| value != ground).count(), size.area());
    Some(Region { top: start / width, left: start % width, size })
}

#[test]
fn p_is_a_chance_and_choices_are_equally_likely() {
    let choices =
        [1, 2, 3].map(|shift| format!("{{ name = 'rgb_shift', shift = [{shift}, {shift}] }}"));
    let step = format!("{{ name = 'one_of', p = 0.3, choices = [{}] }}", choices.join(","));
    assert_rates(
        measure(&step, &flat(Size::square(1), 1, 0), |image| image.pixels()[0]),
        &[0.7, 0.1, 0.1, 0.1],
    );
}

#[test]
fn steps_draw_independently_and_turns_are_equally_likely() {
    let flips = "{ name = 'horizontal_flip', p = 0.5 }, { name = 'vertical_flip', p = 0.5 }";
    for steps in [flips, "{ name = 'quarter_turns' }"] {
        assert_rates(
            measure(steps, &noise(Size::square(2), 1), |image| image.pixels().to_vec()),
            &[0.25; 4],
        );
    }
}

#[test]
fn one_steps_chance_does_not_shift_anothers_draws() {
    let holes = |p: f64| {
        let steps =
            format!("{{ name = 'affine', p = {p} }}, {{ name = 'cutout', p = 0.5, side = 2 }}");
        measure(&steps, &flat(Size::square(12), 1, 9), Image::clone)
    };
    assert_eq!(holes(0.0), holes(0.7));
}

#[test]
fn crops_are_placed_uniformly() {
    let corners = measure("{ name = 'random_crop', size = 2 }", &ruler(Size::new(4, 5)), |image| {
        image.pixels()[..2].to_vec()
    });
    assert_rates(corners, &[1.0 / 12.0; 12]);
}

#[test]
fn resized_crops_have_a_uniform_area_and_a_log_uniform_ratio() {
    // Every window of these areas fits, so no try is refused. Two pixels sample at the quarters.
    let step = "{ name = 'random_resized_crop', size = 2, area = [0.1, 0.7] }";
    let windows = measure(step, &ruler(Size::square(250)), |image| {
        [0, 1].map(|axis| 2.0 * (origin(image, 1, 1)[axis] - origin(image, 0, 0)[axis]))
    });
    assert_uniform(windows.iter().map(|[width, height]| width * height / 62_500.0), 0.1, 0.7, 0.02);
    let limit = libm::log(4.0 / 3.0);
    assert_uniform(
        windows.iter().map(|[width, height]| libm::log(width / height)),
        -limit,
        limit,
        0.04,
    );
}

#[test]
fn scales_angles_and_shifts_are_uniform() {
    let widths = measure("{ name = 'random_scale' }", &flat(Size::new(1, 1000), 1, 0), |image| {
        image.size().width as f64
    });
    assert_uniform(widths, 900.0, 1100.0, 1.0);

    // The crop is fused, so only the middle row is computed.
    let steps = "{ name = 'affine' }, { name = 'center_crop', size = [1, 161] }";
    let warps = measure(steps, &ruler(Size::square(255)), |image| {
        let [left, centre, right] = [0, 80, 160].map(|x| origin(image, x, 0));
        let (cos, sin) = ((right[0] - left[0]) / 160.0, (right[1] - left[1]) / 160.0);
        let (x, y, square) = (127.0 - centre[0], 127.0 - centre[1], cos * cos + sin * sin);
        let shift = [cos * x + sin * y, cos * y - sin * x].map(|moved| moved / square / 255.0);
        (libm::atan2(sin, cos).to_degrees(), 1.0 / square.sqrt(), shift)
    });
    assert_uniform(warps.iter().map(|warp| warp.0), -45.0, 45.0, 0.6);
    assert_uniform(warps.iter().map(|warp| warp.1), 0.9, 1.1, 0.011);
    for axis in [0, 1] {
        assert_uniform(warps.iter().map(|warp| warp.2[axis]), -0.0625, 0.0625, 0.004);
    }
}

#[test]
fn lens_strength_and_cell_stretch_are_uniform() {
    let strip = Image::from_fn(Size::new(1, 250), 1, |x, _, _| x as u8);
    let lens = "{ name = 'optical_distortion', strength = [-0.8, 0.8] }";
    // Column 224 lies 99.5 pixels from the centre, so r² is 0.1584.
    let reach = 99.5 * 0.1584 * 1.1584;
    assert_uniform(
        measure(lens, &strip, |image| (f64::from(image.pixels()[224]) - 224.0) / reach),
        -0.8,
        0.8,
        0.03,
    );
    let spans =
        measure("{ name = 'grid_distortion' }", &strip, |image| f64::from(image.pixels()[49]));
    assert_uniform(spans, 35.0, 65.0, 0.5);
}

#[test]
fn tone_changes_are_uniform() {
    let grey = flat(Size::square(1), 3, 100);
    let changes = [
        ("{ name = 'brightness_contrast', contrast = [0, 0] }", 49.0, 151.0),
        ("{ name = 'brightness_contrast', brightness = [0, 0] }", 80.0, 120.0),
        ("{ name = 'rgb_shift' }", 80.0, 120.0),
        ("{ name = 'hue_saturation_value' }", 80.0, 120.0),
        ("{ name = 'sharpen', blend = [1, 1] }", 50.0, 100.0),
        ("{ name = 'sharpen', lightness = [0, 0] }", 50.0, 80.0),
    ];
    for (step, low, high) in changes {
        assert_uniform(measure(step, &grey, first), low, high, 1.0);
    }
    let exponent = |image: &Image| libm::log(first(image) / 255.0) / libm::log(100.0 / 255.0);
    assert_uniform(measure("{ name = 'gamma' }", &grey, exponent), 0.8, 1.2, 0.015);
}

#[test]
fn kernel_sides_are_equally_likely() {
    let dot = Image::from_fn(Size::square(15), 1, |x, y, _| if (x, y) == (7, 7) { 255 } else { 0 });
    assert_rates(
        measure("{ name = 'box_blur' }", &dot, |image| hole(image, 0).unwrap().size.width),
        &[1.0 / 3.0; 3],
    );
}

#[test]
fn noise_is_normal_with_a_uniform_strength() {
    let grey = flat(Size::square(40), 3, 128);
    let moment = |image: &Image, power: f64| {
        let powers = image
            .pixels()
            .iter()
            .map(|&value| f64::from((i32::from(value) - 128).pow(power as u32)));
        powers.sum::<f64>() / image.pixels().len() as f64
    };
    assert_uniform(
        measure("{ name = 'gaussian_noise' }", &grey, |image| moment(image, 2.0)),
        10.0,
        50.0,
        3.0,
    );
    assert_uniform(
        measure("{ name = 'additive_noise' }", &grey, |image| moment(image, 2.0).sqrt()),
        2.55,
        12.75,
        0.6,
    );

    let large = flat(Size::square(400), 3, 128);
    let shared = run(&pipeline("{ name = 'additive_noise', sigma = [10, 10] }"), &large, 0);
    let separate = run(&pipeline("{ name = 'gaussian_noise', variance = [100, 100] }"), &large, 0);
    for (image, is_grey) in [(&shared, true), (&separate, false)] {
        assert!(moment(image, 1.0).abs() < 0.1 && (moment(image, 2.0) - 100.0).abs() < 1.0);
        assert!((moment(image, 4.0) / 10_000.0 - 3.0).abs() < 0.1);
        assert_eq!(image.pixels().chunks(3).all(|pixel| pixel == [pixel[0]; 3]), is_grey);
    }
}

#[test]
fn a_grid_shuffle_permutes_whole_tiles_uniformly() {
    let tiles = measure("{ name = 'grid_shuffle' }", &ruler(Size::new(6, 9)), |image| {
        let mut corners: Vec<_> = (0..9)
            .map(|tile| origin(image, tile % 3 * 3, tile / 3 * 2).map(|place| place as usize))
            .collect();
        let moved = |x: usize, y: usize, channel: usize| {
            let [left, top] = corners[y / 2 * 3 + x / 3];
            [left + x % 3, top + y % 2, 0][channel] as u8
        };
        assert_eq!(image, &Image::from_fn(image.size(), 3, moved));
        let top_left = corners[0];
        corners.sort_unstable();
        corners.dedup();
        assert_eq!(corners.len(), 9);
        top_left
    });
    assert_rates(tiles, &[1.0 / 9.0; 9]);

    let uneven = noise(Size::new(11, 13), 1);
    let mut values = [
        uneven.pixels().to_vec(),
        run(&pipeline("{ name = 'grid_shuffle' }"), &uneven, 0).pixels().to_vec(),
    ];
    for values in &mut values {
        values.sort_unstable();
    }
    assert_eq!(values[0], values[1]);
}

#[test]
fn cutout_is_clipped_and_coarse_dropout_is_not() {
    let page = flat(Size::new(10, 25), 1, 9);
    let holes = |name| {
        measure(&format!("{{ name = '{name}', holes = 1, side = 0.49 }}"), &page, |image| {
            hole(image, 9).unwrap()
        })
    };
    // Centres in rows 0, 1 and 9 lose 2, 1 and 1 of the 4 rows.
    assert_rates(holes("cutout").iter().map(|hole| hole.size.height), &[0.1, 0.2, 0.7]);
    assert!(holes("coarse_dropout").iter().all(|hole| hole.size == Size::square(4)));
    assert_rates(holes("coarse_dropout").iter().map(|hole| hole.top), &[1.0 / 7.0; 7]);

    for name in ["cutout", "coarse_dropout"] {
        let dots = run(
            &pipeline(&format!("{{ name = '{name}', holes = 5, side = 1, fill = 1 }}")),
            &flat(Size::square(99), 1, 0),
            0,
        );
        assert_eq!(dots.pixels().iter().sum::<u8>(), 5);
    }
}

#[test]
fn erasing_has_a_uniform_area_ratio_and_value() {
    // No rectangle of these areas is cut down to fit.
    let erased = measure(
        "{ name = 'random_erasing', area = [0.1, 0.25] }",
        &flat(Size::square(128), 1, 0),
        |image| Some((hole(image, 0)?, *image.pixels().iter().max()?)),
    );
    let erased: Vec<_> = erased.into_iter().flatten().collect();
    assert_uniform(
        erased.iter().map(|(hole, _)| hole.size.area() as f64 / 16_384.0),
        0.1,
        0.25,
        0.014,
    );
    assert_uniform(
        erased.iter().map(|(hole, _)| hole.size.width as f64 / hole.size.height as f64),
        0.3,
        3.0,
        0.05,
    );
    assert_uniform(erased.iter().map(|(_, value)| f64::from(*value)), 0.0, 255.0, 1.0);
    assert!(erased.iter().all(|(hole, _)| hole.top + hole.size.height < 128 && hole.left + hole.size.width < 128));
}
