//! Sound parquet files that do not hold the images.

use crate::reference;

#[track_caller]
fn assert_refused(name: &str, parts: &[&str]) {
    crate::assert_refused(&reference(&format!("{name}.parquet")), parts);
}

#[test]
fn missing_and_repeated_columns_are_named() {
    assert_refused("missing_id", &["no column `image_id`"]);
    assert_refused("missing_pixel", &["no column `32331`", "137x236"]);
    assert_refused("repeated", &["two columns named `5`"]);
}

#[test]
fn columns_of_other_types_are_named() {
    assert_refused("integer_id", &["`image_id` holds INT64", "astype(str)"]);
    assert_refused("float", &["`3` holds DOUBLE", "uint8"]);
    assert_refused("text", &["`3` holds UTF8"]);
    assert_refused("date", &["`3` holds DATE"]);
    assert_refused("list", &["`3` holds nested"]);
    assert_refused("only_nulls", &["`3` holds only nulls"]);
}

#[test]
fn the_first_null_is_placed_by_its_row_in_the_file() {
    assert_refused("null", &["column `70`, row 2 ", "no value"]);
    assert_refused("null_v2", &["column `70`, row 2 ", "no value"]);
    assert_refused("null_id", &["column `image_id`, row 1 ", "no value"]);
}

#[test]
fn values_that_are_no_bytes_are_shown() {
    assert_refused("too_high", &["column `9`, row 1 ", "is 256;", "0 to 255"]);
    assert_refused("negative", &["column `9`, row 2 ", "is -1;"]);
    assert_refused("huge", &["column `9`, row 0 ", "is 9223372036854775808;"]);
}

#[test]
fn ids_must_be_utf8() {
    assert_refused("binary_id", &["column `image_id`, row 1 ", "UTF-8"]);
}

#[test]
fn the_row_limit_is_stated() {
    assert_refused("too_long", &["1000001 rows", "limit is 1000000", "split"]);
}
