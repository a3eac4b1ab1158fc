//! Files decode to what Pillow shows, and bad files are refused.

use std::fs;

use host_random::Seed;
use host_vision::{DecodeError, Size, decode};

use crate::{difference, noise};

fn file(name: &str) -> Vec<u8> {
    fs::read(host_testing::reference("sdk/vision/tests/reference/files.py").join(name)).expect(name)
}

fn assert_shown(name: &str, tolerance: u8) {
    for (channels, suffix) in [(3, "rgb"), (1, "grey")] {
        let found = decode(&file(name), channels).unwrap_or_else(|error| panic!("{name}: {error}"));
        let (largest, _) = difference(found.pixels(), &file(&format!("{name}.{suffix}")));
        // Pillow rounds its grey weights to other bits than OpenCV.
        assert!(largest <= tolerance.max(u8::from(channels == 1)), "{name} as {suffix}: {largest}");
    }
}

#[test]
fn a_png_named_jpg_is_decoded_by_content() {
    assert_shown("png-inside.jpg", 0);
}

#[test]
fn palettes_and_transparency_look_as_they_do_on_a_white_page() {
    for name in ["palette.png", "palette-alpha.png", "alpha.png", "grey-alpha.png", "bilevel.png"] {
        assert_shown(name, 0);
    }
}

#[test]
fn tiff_bmp_and_webp_are_read() {
    for name in ["plain.tif", "lzw.tif", "plain.bmp", "palette.bmp", "lossless.webp"] {
        assert_shown(name, 0);
    }
    for name in ["alpha.tif", "bilevel.tif", "deflate.tif"] {
        assert_shown(name, 0);
    }
    assert_shown("jpeg.tif", 4);

    assert_shown("cmyk.tif", 1);
    assert_shown("lossy.webp", 1);
}

#[test]
fn every_kind_of_jpeg_is_read_including_cmyk() {
    for name in ["baseline", "progressive", "restarts", "grey", "cmyk", "thumbnail"] {
        assert_shown(&format!("{name}.jpg"), 4);
    }
}

#[test]
fn a_sixteen_bit_ramp_stays_a_ramp() {
    assert_shown("ramp16.png", 0);
    assert_shown("ramp16.tif", 0);
}

#[test]
fn all_eight_exif_orientations_are_applied() {
    for orientation in 1..=8 {
        for (extension, tolerance) in [("jpg", 4), ("png", 0), ("tif", 0), ("webp", 0)] {
            let name = format!("turned-{orientation}.{extension}");
            assert_shown(&name, tolerance);
            let height = if orientation <= 4 { 48 } else { 64 };
            assert_eq!(decode(&file(&name), 3).unwrap().size().height, height, "{name}");
        }
    }
}

#[test]
fn a_jpeg_cut_at_any_byte_is_refused() {
    for name in ["baseline.jpg", "progressive.jpg", "restarts.jpg", "thumbnail.jpg"] {
        let bytes = file(name);
        for length in 3..bytes.len() {
            assert!(
                matches!(decode(&bytes[..length], 3), Err(DecodeError::CutOff)),
                "{name} at {length}"
            );
        }
    }
}

#[test]
fn other_cut_off_files_never_give_a_wrong_picture() {
    for name in [
        "alpha.png",
        "palette.png",
        "plain.bmp",
        "plain.tif",
        "lzw.tif",
        "lossless.webp",
        "lossy.webp",
    ] {
        let bytes = file(name);
        let whole = decode(&bytes, 3).unwrap();
        assert!(decode(&bytes[..bytes.len() / 2], 3).is_err(), "{name}");
        for length in (0..bytes.len()).rev().step_by(1 + bytes.len() / 300) {
            assert!(
                decode(&bytes[..length], 3).ok().is_none_or(|found| found == whole),
                "{name} at {length}"
            );
        }
    }
}

#[test]
fn bytes_after_a_jpeg_are_ignored() {
    let bytes = file("baseline.jpg");
    let padded = [&bytes, &b"\0\0\xFF\xD8 a camera's trailer"[..]].concat();
    assert_eq!(decode(&padded, 3).unwrap(), decode(&bytes, 3).unwrap());
}

#[test]
fn a_huge_size_is_refused_from_the_header() {
    let mut bytes = file("baseline.jpg");
    let frame = bytes.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    bytes[frame + 5..frame + 9].copy_from_slice(&[20_000_u16.to_be_bytes(); 2].concat());
    let error = decode(&bytes, 3).unwrap_err().to_string();
    assert!(error.contains("20000×20000, past the limit of 150000000 pixels"), "{error}");
}

#[test]
fn a_palette_tiff_is_refused_with_a_remedy() {
    let error = decode(&file("palette.tif"), 3).unwrap_err().to_string();
    assert!(error.ends_with("save it as PNG"), "{error}");
}

#[test]
fn other_content_is_refused() {
    for bytes in [&b""[..], b"<html>Not found</html>", b"GIF89a"] {
        assert!(matches!(decode(bytes, 3), Err(DecodeError::UnknownFormat)));
    }
    assert!(matches!(decode(&file("plain.bmp"), 4), Err(DecodeError::Channels(4))));
}

#[test]
fn a_damaged_byte_gives_an_image_or_an_error() {
    let mut draws = Seed::new(0).draws();
    for name in ["baseline.jpg", "progressive.jpg", "palette.png", "lzw.tif", "lossy.webp"] {
        let original = file(name);
        for _ in 0..100 {
            let mut bytes = original.clone();
            bytes[draws.below(original.len())] ^= 1 << draws.below(8);
            match decode(&bytes, 3) {
                Ok(image) => assert_eq!(image.pixels().len(), 3 * image.size().area()),
                Err(error) => assert!(error.to_string().contains("; "), "no remedy in: {error}"),
            }
        }
    }
}

#[test]
fn encoded_images_come_back() {
    for (size, channels) in [(Size::square(1), 3), (Size::new(9, 17), 1), (Size::new(17, 9), 3)] {
        let image = noise(size, channels);
        assert_eq!(decode(&image.encode_png(), channels).unwrap(), image);
        let lossy = decode(&image.encode_jpeg(100), channels).unwrap();
        assert!(difference(lossy.pixels(), image.pixels()).1 < 2.0);
    }
}
