//! From the bytes of a file to the picture that a viewer shows.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use crate::kernels::color::luma;
use crate::{Image, MAX_SIDE, Size};

/// The most pixels that a file may hold.
pub const MAX_PIXELS: usize = 150_000_000;

/// Four 32-bit channels.
const MAX_BYTES_PER_PIXEL: usize = 16;

/// Why bytes gave no image. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    /// The bytes start like none of the formats.
    #[error("not a JPEG, PNG, TIFF, BMP or WebP image; convert it to one of these")]
    UnknownFormat,
    /// The data ends before the picture does.
    #[error("the image is cut off; copy or download it again")]
    CutOff,
    /// The header states a size past the limits.
    #[error(
        "the image is {0}, past the limit of {MAX_PIXELS} pixels or {MAX_SIDE} a side; shrink it"
    )]
    TooLarge(Size),
    /// The decoder refused the data.
    #[error("the image cannot be decoded ({0}); copy it again, or save it as PNG")]
    Damaged(String),
    /// The caller asked for a number of channels that no image has.
    #[error("an image has 1 or 3 channels, not {0}")]
    Channels(usize),
}

impl From<ImageError> for DecodeError {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
                Self::CutOff
            }
            other => Self::Damaged(other.to_string()),
        }
    }
}

/// Decodes a file by its content to 1 or 3 channels, upright, with transparency laid over white.
pub fn decode(bytes: &[u8], channels: usize) -> Result<Image, DecodeError> {
    if !matches!(channels, 1 | 3) {
        return Err(DecodeError::Channels(channels));
    }
    let picture = read_upright(bytes)?;
    let size = Size::new(picture.height() as usize, picture.width() as usize);
    let pixels = if channels == 1 && picture.color().channel_count() == 1 {
        picture.into_luma8().into_raw()
    } else if channels == 1 {
        opaque_rgb(picture)
            .as_chunks()
            .0
            .iter()
            .map(|&[red, green, blue]| luma(red, green, blue))
            .collect()
    } else {
        opaque_rgb(picture)
    };
    Ok(Image::new(size, channels, pixels))
}

fn read_upright(bytes: &[u8]) -> Result<DynamicImage, DecodeError> {
    let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    let format = format.ok_or(DecodeError::UnknownFormat)?;
    // These two decoders make up the rest of a cut-off file in silence.
    let is_whole = match format {
        ImageFormat::Jpeg => jpeg_is_whole(bytes),
        ImageFormat::WebP => webp_is_whole(bytes),
        _ => true,
    };
    if !is_whole {
        return Err(DecodeError::CutOff);
    }
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some((MAX_PIXELS * MAX_BYTES_PER_PIXEL) as u64);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;

    let (width, height) = decoder.dimensions();
    let size = Size::new(height as usize, width as usize);
    if size.longer() > MAX_SIDE || size.area() > MAX_PIXELS {
        return Err(DecodeError::TooLarge(size));
    }
    if size.area() == 0 {
        return Err(DecodeError::Damaged("it has no pixels".to_owned()));
    }
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

fn opaque_rgb(picture: DynamicImage) -> Vec<u8> {
    if !picture.color().has_alpha() {
        return picture.into_rgb8().into_raw();
    }
    let over_white = |&[red, green, blue, alpha]: &[u8; 4]| {
        [red, green, blue]
            .map(|value| 255 - ((u32::from(255 - value) * u32::from(alpha) + 127) / 255) as u8)
    };
    picture.into_rgba8().as_chunks().0.iter().flat_map(over_white).collect()
}

/// Whether the file is as long as its header says.
fn webp_is_whole(bytes: &[u8]) -> bool {
    bytes.split_first_chunk::<8>().is_some_and(|([_, _, _, _, length @ ..], rest)| {
        rest.len() >= u32::from_le_bytes(*length) as usize
    })
}

/// Whether the end marker is there. Segments are stepped over, so a thumbnail's does not count.
fn jpeg_is_whole(mut rest: &[u8]) -> bool {
    while let Some(start) = memchr::memchr(0xFF, rest) {
        rest = &rest[start + 1..];
        match *rest {
            [0xD9, ..] => return true,
            // A stuffed byte, padding, or a marker that has no segment.
            [0x00 | 0x01 | 0xD0..=0xD8 | 0xFF, ..] => {}
            [_, high, low, ..] => {
                let length = usize::from(u16::from_be_bytes([high, low]));
                rest = rest.get(1 + length..).unwrap_or_default();
            }
            _ => break,
        }
    }
    false
}
