//! Reads Bengali.AI's parquet files: an `image_id` column, and one column for each pixel.
//!
//! The file stores the same pixel of many images together, and a caller wants whole images. So a
//! window of rows is decoded on all cores, transposed and handed over, and its memory is used again
//! for the next. The heap stays near 2 GB at most, however the file is cut into row groups and pages.
//!
//! ```no_run
//! let mut ink = Vec::new();
//! bengali_parquet::read("train_image_data_0.parquet".as_ref(), |id, pixels| {
//!     ink.push((id.to_owned(), pixels.iter().filter(|&&pixel| pixel < 128).count()));
//! })?;
//! # Ok::<(), bengali_parquet::Error>(())
//! ```

mod chunk;
mod columns;
mod dictionary;
mod direct;
mod error;
mod footer;
mod hybrid;
mod source;
mod thrift;
mod window;

use std::path::Path;

use crate::chunk::Chunk;
use crate::columns::Columns;
pub use crate::error::Error;
use crate::error::Problem;
use crate::footer::Footer;
use crate::source::Source;
use crate::window::Window;

/// The height of an image.
pub const HEIGHT: usize = 137;
/// The width of an image.
pub const WIDTH: usize = 236;
/// The most rows that a file may have: five times the competition's training set.
pub const MAX_ROWS: usize = 1_000_000;

const PIXELS: usize = HEIGHT * WIDTH;

/// Calls `each_image` with the id and the row-major pixels of every row, in the file's order.
///
/// A fault in a late row is found only after earlier images were handed over.
pub fn read(path: &Path, mut each_image: impl FnMut(&str, &[u8])) -> Result<(), Error> {
    read_images(path, &mut each_image).map_err(|problem| Error::new(path, problem))
}

fn read_images(path: &Path, each_image: &mut dyn FnMut(&str, &[u8])) -> Result<(), Problem> {
    let source = Source::open(path)?;
    let mut footer = Footer::open(&source)?;
    let columns = Columns::find(footer.schema())?;
    let mut window = Window::default();
    while let Some(group) = footer.next_row_group()? {
        let chunk = |column| Chunk::new(&source, &group, column);
        let pixel = |index: usize| chunk(columns.pixels[index]);
        let mut start = 0;
        while start < group.rows.len() {
            let rows = window::rows_from(start, &pixel(0))?;
            start = rows.end;
            let ids = chunk(columns.id).ids(rows.clone())?;
            window.fill(rows.len(), |index, out| pixel(index).pixels(rows.start, out))?;
            window.for_each(|row, pixels| each_image(&ids[row], pixels));
        }
    }
    Ok(())
}
