//! Tar archives that repeat to the bit. `build.rs` shares this file.

use std::io::{self, Write};
use std::path::Path;

/// Adds a file with no owner and no time, so that equal files give an equal archive.
pub fn append(
    archive: &mut tar::Builder<impl Write>,
    path: impl AsRef<Path>,
    content: &[u8],
) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(content.len() as u64);
    header.set_mode(0o644);
    archive.append_data(&mut header, path, content)
}
