use std::fmt::Write;

use host_random::Seed;
use host_tables::{Problems, Sheet};

use crate::{assert_refused, layout, read_labels};

const CLEAN: &str = "image_id,label\n007,3\n1e5,0\nপাতা,4\n";

#[test]
fn sheets_as_people_save_them_read_like_the_clean_one() {
    let clean = read_labels(CLEAN).unwrap();
    assert_eq!(clean.ids, ["007", "1e5", "পাতা"]);
    assert_eq!(clean.values, [[3, 0, 4]]);
    for text in [
        &format!("\u{feff}{CLEAN}"),
        &CLEAN.replace('\n', "\r\n"),
        &CLEAN.replace('\n', "\r"),
        &CLEAN.replace(',', ";"),
        &CLEAN.replace(',', "\t"),
        &CLEAN.replace(',', " , "),
        &CLEAN.replace('\n', ",,,\n,,\n\n"),
        &format!("Labels, graded; final\n\nlabel\n{CLEAN}"),
        &format!("sep=;\n{}", CLEAN.replace(',', ";")),
        CLEAN.trim_end(),
        "\"image_id\",\"label\"\n\"007\",\"3\"\n\"1e5\",0\nপাতা,4\n",
        "LABEL,Image ID\n3,007\n0,1e5\n4,পাতা\n",
        ",Unnamed: 0,image_id,label\n0,0,007,3.0\n1,1,1e5,0.0\n2,2,,\n3,3,পাতা,4.0\n",
        "image_id;label;note, if any\n007;3,0;a, b, c\n1e5;0,0\nপাতা;4;\"two\nlines\"\n",
    ] {
        assert_eq!(read_labels(text).unwrap(), clean, "{text:?}");
    }
    let utf16 = format!("\u{feff}{CLEAN}");
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read_labels(utf16).unwrap(), clean);
}

#[test]
fn all_problems_are_reported_together_with_their_lines() {
    let text = "Title\n\nimage_id,label\na,1\n\nb,\nc,5\na,2\n,1\nd,1.5\ne,-1\nf,nan\n";
    for text in [text, &text.replace('\n', "\r\n")] {
        assert_refused(
            read_labels(text),
            &[
                "7 problems",
                "train.csv line 6: `label` is empty; expected a whole number from 0 to 4",
                "line 7: `label` is `5`",
                "line 8: the id `a` is also on line 4",
                "line 9: `image_id` is empty",
                "line 10: `label` is `1.5`",
                "line 11: `label` is `-1`",
                "line 12: `label` is `nan`",
            ],
        );
    }
}

#[test]
fn long_lists_of_problems_are_cut_short_and_join_flat() {
    let mut text = "image_id,label\n".to_owned();
    for row in 0..50 {
        writeln!(text, "{row},9").unwrap();
    }
    let mut problems = Problems::default();
    problems.push("an image is missing");
    assert_eq!(problems.keep(read_labels(text)), None);
    let message = problems.finish().unwrap_err().to_string();
    assert!(message.starts_with("51 problems:\n  an image is missing\n"));
    assert!(message.ends_with("and 31 more"));
    assert_eq!(message.lines().count(), 22);
}

#[test]
fn ambiguous_and_broken_files_are_refused() {
    let cases: [(&[u8], &str); 8] = [
        (b"", "the file is empty"),
        (b"image_id,label\n", "no rows below the header"),
        (b"image_id;grade\na;1\n", "no column is named `label`; line 1 has `image_id`, `grade`"),
        (b"image_id,label,Label\na,1,2\n", "two columns named `label`"),
        (b"image_id,label\na,1\nb,2,3\n", "line 3: 3 cells under a header of 2"),
        (b"image_id,label,note\na,1,\"x\nb,2,y\n", "line 2 opens a quote"),
        (b"image_id,label\ncaf\xe9,1\n", "line 2 is not UTF-8"),
        (b"PK\x03\x04 cut short", "Excel workbook"),
    ];
    for (bytes, message) in cases {
        assert_refused(read_labels(bytes), &["train.csv", message]);
    }
}

#[test]
fn absent_and_oversized_files_are_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.csv");
    assert_refused(Sheet::read(&path, &[]), &["cannot read", "huge.csv"]);
    std::fs::File::create(&path).unwrap().set_len(3 << 30).unwrap();
    assert_refused(Sheet::read(&path, &[]), &["at most 2147483648 bytes"]);
}

#[test]
fn a_comma_is_a_decimal_mark_between_semicolons_or_where_it_can_be_nothing_else() {
    let first_number = |text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let sheet = Sheet::read(file.path(), &[])?;
        assert_eq!(sheet.headers(), ["id", "p"]);
        sheet.rows().next().unwrap().number(1)
    };
    assert_eq!(first_number(";id;p\n0;a;0,25\n").unwrap(), 0.25);
    assert_eq!(first_number("id;p\na;1,250\n").unwrap(), 1.25);
    assert_eq!(first_number("id\tp\na\t0,250\n").unwrap(), 0.25);
    assert_eq!(first_number("id,p\na,\"-1,25\"\n").unwrap(), -1.25);
    assert_refused(read_labels("image_id,label\na,\"1,0\"\n"), &["`label` is `1,0`"]);
    assert_refused(first_number("id,p\na,\"1,250\"\n"), &["line 2: `p` is `1,250`"]);
    assert_refused(first_number("id,p\na,inf\n"), &["finite"]);
}

#[test]
fn a_header_is_told_from_a_title_without_knowing_its_names() {
    for (text, headers) in [
        ("Scores\n\nid,p\na,1\n", &["id", "p"][..]),
        (",Scores,\n,id,p\n,a,1\n", &["id", "p"]),
        ("Scores\n,id,p\n0,a,1\n", &["id", "p"]),
        ("sep=;\nid;p\na;0,1\n", &["id", "p"]),
        ("id;p;q\na;0,1;0,9\n", &["id", "p", "q"]),
        ("Scores\nid\tp\na, b, c\t1\n", &["id", "p"]),
        (",p\na,1\n", &["p"]),
        ("id\na\nb\n", &["id"]),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        assert_eq!(Sheet::read(file.path(), &[]).unwrap().headers(), headers, "{text:?}");
    }
}

#[test]
fn a_sheet_is_found_in_the_format_that_it_was_saved_in() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sheets")).unwrap();
    let after_adding = |name: &str| {
        std::fs::write(folder.path().join("sheets").join(name), "").unwrap();
        Sheet::saved_as(folder.path(), "sheets/train.csv")
    };
    assert_eq!(after_adding("train.zip").unwrap(), "sheets/train.csv");
    assert_eq!(after_adding("Train.XLSX").unwrap(), "sheets/Train.XLSX");
    assert_refused(after_adding("train.tsv"), &["could be Train.XLSX or train.tsv; keep one"]);
    assert_eq!(after_adding("train.csv").unwrap(), "sheets/train.csv");
}

#[test]
fn damaged_text_is_read_whole_or_refused_by_name() {
    let mut draws = Seed::new(0).draws();
    let damage = b",;\t\"\r\n 09.-e\xef\xbb\xbf\xff\0";
    for _ in 0..1500 {
        let mut bytes = CLEAN.as_bytes().to_vec();
        for _ in 0..=draws.below(4) {
            let start = draws.below(bytes.len());
            let end = start + draws.below(2);
            bytes.splice(start..end, [damage[draws.below(damage.len())]]);
        }
        match read_labels(bytes) {
            Ok(labels) => assert_eq!(labels.ids.len(), labels.values[0].len()),
            Err(error) => assert!(error.to_string().contains("train.csv"), "{error}"),
        }
    }
}

#[test]
fn idrid_reads_as_shipped() {
    let Some(data) = host_testing::shared_data() else {
        return;
    };
    let folder = data.join("idrid/B. Disease Grading/2. Groundtruths");
    let layout = layout("Image name", &[("Retinopathy grade", 5), ("Risk of macular edema", 3)]);
    for (file, first) in [
        ("a. IDRiD_Disease Grading_Training Labels.csv", [3, 2]),
        ("b. IDRiD_Disease Grading_Testing Labels.csv", [4, 0]),
    ] {
        let path = folder.join(file);
        let labels = layout.read_file(&path).unwrap();
        let rows = std::fs::read_to_string(path).unwrap().matches("IDRiD_").count();
        assert_eq!((labels.ids.len(), labels.ids[0].as_str()), (rows, "IDRiD_001"));
        assert_eq!([labels.values[0][0], labels.values[1][0]], first);
    }
}
