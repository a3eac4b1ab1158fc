//! Files that are absent, foreign, cut off or corrupt.

use std::fs;

use host_random::Seed;
use tempfile::NamedTempFile;

use crate::{assert_refused, reference};

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    file
}

#[test]
fn other_files_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    assert_refused(&folder.path().join("absent.parquet"), &["cannot be read"]);
    assert_refused(folder.path(), &["cannot be read"]);
    assert_refused(file_of(b"").path(), &["not a parquet file"]);
    assert_refused(file_of(b"image_id,0,1\n").path(), &["not a parquet file"]);
}

#[test]
fn a_cut_off_file_is_refused() {
    let bytes = fs::read(reference("kaggle.parquet")).unwrap();
    for length in [4, 11, bytes.len() / 2, bytes.len() - 1] {
        assert_refused(file_of(&bytes[..length]).path(), &["cut off", "download"]);
    }
}

#[test]
fn a_footer_longer_than_its_file_is_refused() {
    let file = file_of(b"PAR1\xff\xff\xff\xffPAR1");
    assert_refused(file.path(), &["the footer is damaged"]);
}

#[test]
fn a_pages_checksum_is_checked() {
    let mut bytes = fs::read(reference("v1.parquet")).unwrap();
    let id = "ছবি_7".as_bytes();
    let place = bytes.windows(id.len()).position(|text| text == id).unwrap();
    bytes[place + id.len() - 1] = b'8';
    assert_refused(file_of(&bytes).path(), &["column `image_id`", "checksum"]);
}

#[test]
fn a_page_header_that_contradicts_itself_is_refused() {
    let mut bytes = fs::read(reference("kaggle.parquet")).unwrap();
    // The first page, a dictionary, now claims to be a data page.
    assert_eq!(bytes[4..6], [0x15, 4]);
    bytes[5] = 0;
    assert_refused(file_of(&bytes).path(), &["column `image_id`", "damaged"]);
}

/// Without checksums a changed pixel can pass, but no panic may escape and no row be lost.
#[test]
fn random_damage_is_refused_or_leaves_every_row() {
    let sound = fs::read(reference("v2.parquet")).unwrap();
    let length = u32::from_le_bytes(*sound[..sound.len() - 4].last_chunk().unwrap()) as usize;
    let varied_columns = 4..50_000;
    let footer = sound.len() - 8 - length..sound.len() - 8;
    let mut draws = Seed::new(1).draws();
    let mut refused = 0;
    for part in [varied_columns, footer].iter().cycle().take(40) {
        let mut bytes = sound.clone();
        for _ in 0..3 {
            bytes[part.start + draws.below(part.len())] = draws.bits() as u8;
        }
        let (file, mut images) = (file_of(&bytes), 0);
        match bengali_parquet::read(file.path(), |_, _| images += 1) {
            Ok(()) => assert_eq!(images, 77),
            Err(_) => refused += 1,
        }
    }
    assert!(refused >= 20, "only {refused} files were refused");
}
