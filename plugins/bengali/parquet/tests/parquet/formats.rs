//! Every way of writing the same images gives them back.

use bengali_parquet::{HEIGHT, WIDTH, read};

use crate::reference;

fn assert_read_back(name: &str, rows: usize) {
    let expected = std::fs::read(reference(&format!("{name}.pixels"))).unwrap();
    let mut expected = expected.chunks(expected.len() / rows).enumerate();
    read(&reference(&format!("{name}.parquet")), |id, pixels| {
        let (row, pattern) = expected.next().unwrap();
        assert_eq!(id, format!("ছবি_{row}"));
        assert_eq!(pixels.len(), HEIGHT * WIDTH);
        let mut parts = pixels.chunks(pattern.len());
        assert!(parts.all(|part| pattern.starts_with(part)), "row {row} differs");
    })
    .unwrap();
    assert!(expected.next().is_none(), "rows are missing");
}

#[test]
fn kaggles_layout_with_a_pandas_index() {
    assert_read_back("kaggle", 5);
}

#[test]
fn shuffled_and_extra_columns_with_the_id_as_index() {
    assert_read_back("shuffled", 5);
}

#[test]
fn every_codec_type_and_encoding_in_several_row_groups() {
    assert_read_back("v1", 141);
}

#[test]
fn every_codec_type_and_encoding_in_version_2_pages() {
    assert_read_back("v2", 77);
}

#[test]
fn a_row_group_longer_than_a_window() {
    assert_read_back("long", 17_000);
}

#[test]
fn no_rows_give_no_images() {
    read(&reference("empty.parquet"), |id, _| panic!("{id} appeared")).unwrap();
}
