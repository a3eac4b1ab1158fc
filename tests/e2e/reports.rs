//! `host report`, in a real browser. Each solution's own test opens the page of its demo too.

use std::collections::BTreeMap;
use std::fs;

use crate::browser::Page;
use crate::leaves::{self, EVERY_OPTION, ROWS, TINY, leaf};
use crate::support::{Desk, built};

/// It would make an element, and leave an attribute or a chart, wherever it was not escaped.
const MARKUP: &str = "\"'><b onclick=x>&amp;";

const SSE: &str = "--set model.head={name='linear',pooling='sse'}";

/// Stands for a plugin of 0.1.0, which refuses to draw, and notes that it was run.
const OLD_PLUGIN: &str = r#"
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
typedef bool Emit(void*, const char*, size_t);
struct Table { unsigned version; void (*serve)(const char*, size_t, Emit*, void*); };
static void serve(const char* request, size_t length, Emit* emit, void* context) {
    const char* refusal = R"({"answer":{"Err":{"fault":"task","message":"unknown variant `illustrate`, expected one of `plan`, `demo`, `task`, `stretches`"}}})";
    fclose(fopen(MARK, "w"));
    if (!strncmp(request, "{\"illustrate\"", 13)) emit(context, refusal, strlen(refusal));
    else ((Table*)dlsym(dlopen(REAL, RTLD_NOW), "HOST_PLUGIN"))->serve(request, length, emit, context);
}
Table HOST_PLUGIN = {1, serve};
"#;

fn add_to_recipe(desk: &Desk, text: &str) {
    desk.write("tiny.toml", format!("{}\n{text}", desk.read("tiny.toml")));
}

#[test]
fn the_page_says_what_the_runs_own_files_say() {
    let desk = leaves::desk();
    add_to_recipe(&desk, "[source]\nscores = { private = 0.91 }\nrows = [21397, 2]");
    let run = desk.run(&format!("{TINY} --profile two {SSE} --set stages.main.schedule.rate=1e-4"));
    let page = Page::of(&desk, "latest");
    let score = format!("{:.4}", run.score());
    page.shows("header", &[&score, "on 40 rows", "match"]);
    let differs = "it has 40 training rows, and the competition 21,397";
    page.shows("scores", &[&score, "Published, private0.9100", differs, "the two profile"]);
    assert_eq!(page.shows("members", &["mean this run", "b demo_resnet"]).rows.len(), 3);
    let learning = page.shows("learning", &["fold 1", "2 networks · 2 epochs"]);
    assert_eq!((learning.charts, learning.lines), (2 * 2, 2 * 2 * 2));
    page.shows("time", &["train 4 tasks", "train/b/fold-1"]);
    page.shows("provenance", &[run.id(), run.result(), "the stored labels are those of train.csv"]);

    let oof = run.rows("ensemble/oof.csv", ["image_id", "label", "label_predicted"]);
    let matrix = &page.shows("confusion", &[]).rows[1..];
    for (truth, predicted) in (0..25).map(|cell| (cell / 5, cell % 5)) {
        let cell = [truth, predicted].map(|class: usize| class.to_string());
        let count = oof.iter().filter(|row| row[1..] == cell).count();
        assert_eq!(matrix[truth][1 + predicted].parse().unwrap_or(0), count);
    }

    let column = |class| run.numbers("ensemble/oof.csv", &format!("label_{class}"));
    let confidence = |&row: &usize| column(oof[row][2].clone())[row];
    let mut wrong: Vec<_> = (0..ROWS).filter(|&row| oof[row][1] != oof[row][2]).collect();
    wrong.sort_by(|a, b| confidence(b).total_cmp(&confidence(a)));
    let shown = &page.shows("errors", &[&format!("{:.3}", confidence(&wrong[0]))]).images;
    assert_eq!(shown.len(), wrong.len().min(12));
    for (image, row) in shown.iter().zip(wrong) {
        assert_eq!(image.alt, oof[row][0]);
        let pixels = leaf(row, 1).pixels().to_vec();
        for (channel, found) in image.colour.into_iter().enumerate() {
            let own = pixels.iter().skip(channel).step_by(3).map(|&value| f64::from(value));
            assert!((own.sum::<f64>() / (72.0 * 96.0) - found).abs() < 2.0, "{image:?}");
        }
    }
    let batch = page.shows("batch", &["a/fold-0", "random_resized_crop, horizontal_flip"]);
    let trained = run.rows("rows/a/fold-0/rows.csv", ["id"]).concat();
    assert!(batch.images.len() == 4 && batch.images.iter().all(|it| trained.contains(&it.alt)));
    assert_eq!(page.shows("attention", &["a/fold-0", "b/fold-0"]).images.len(), 2 * 2 * 6);
}

#[test]
fn ids_and_names_that_hold_html_stay_text() {
    let desk = leaves::desk();
    let mut sheet = vec!["image_id,label".to_owned()];
    for number in 0..ROWS {
        let id = format!("{MARKUP}{number}.jpg");
        let place = |name: &str| desk.path("leaves/train_images").join(name);
        fs::rename(place(&format!("{number}.jpg")), place(&id)).unwrap();
        // Labels that the images do not show make errors.
        sheet.push(format!("\"{}\",{}", id.replace('"', "\"\""), number / 8));
    }
    desk.write("leaves/train.csv", sheet.join("\n"));
    let text = serde_json::json!(format!("</title></style></svg>{MARKUP}"));
    add_to_recipe(
        &desk,
        &format!(
            "[source]\ntitle = {text}\nauthors = [{text}]\nurl = 'javascript:alert(1)'\n\
             scores = {{ {text} = 1 }}\nclasses.label = [{text}, {text}, {text}, {text}, {text}]"
        ),
    );
    desk.run(&format!("{TINY} --fold 0 {SSE}"));
    let page = Page::of(&desk, "latest");
    for part in ["header", "scores", "confusion", "errors", "attention"] {
        page.shows(part, &[MARKUP]);
    }
    for part in ["errors", "batch", "attention"] {
        assert!(page.shows(part, &[]).images[0].alt.starts_with(MARKUP));
    }
}

#[test]
fn many_classes_are_a_picture_with_the_pairs_that_are_confused_most() {
    let desk = Desk::new();
    let mut sheet = vec!["image_id,grapheme_root,vowel_diacritic,consonant_diacritic".to_owned()];
    for number in 0..168 * 2 {
        desk.write(&format!("signs/train_images/{number}.jpg"), leaf(number, 1).encode_jpeg(50));
        sheet.push(format!("{number},{},{},{}", number % 168, number % 11, number % 7));
    }
    desk.write("signs/train.csv", sheet.join("\n"));
    desk.write("signs/test_images/T.jpg", leaf(0, 1).encode_jpeg(50));
    let rows = "T_grapheme_root,0\nT_vowel_diacritic,0\nT_consonant_diacritic,0";
    desk.write("signs/sample_submission.csv", format!("row_id,target\n{rows}"));
    let run = desk.run("bengali --profile demo --data signs --set stages.cycles.epochs=1");

    let mut pairs = BTreeMap::new();
    for pair in run.rows("ensemble/oof.csv", ["grapheme_root", "grapheme_root_predicted"]) {
        *pairs.entry(pair).or_insert(0) += 1;
    }
    let page = Page::of(&desk, "latest --no-pictures");
    let confusion = page.shows("confusion", &["grapheme_root 168 classes"]);
    assert_eq!((confusion.charts, confusion.squares), (1, pairs.len()));
    pairs.retain(|[truth, predicted], _| truth != predicted);
    let (truth, predicted) = confusion.rows[0][0].split_once(" taken for ").unwrap();
    assert_eq!(pairs.get(&[truth, predicted].map(String::from)), pairs.values().max());
}

#[test]
fn several_runs_stand_side_by_side_with_their_changes() {
    let desk = leaves::desk();
    let first = desk.run(&format!("{TINY} --fold 0"));
    let second = desk.run(&format!("{TINY} --fold 0 {EVERY_OPTION}"));
    desk.run(&format!("{TINY} --set folds={{name='none'}}"));
    let page = Page::of(&desk, &format!("{} {} latest latest", first.id(), second.id()));
    page.shows("changes", &["members.a.accumulateunset → 2", "same data", "other result"]);
    page.shows("scores", &["The score is optimistic", "none is held out"]);
    let learning = page.shows("learning", &["Held-out score", "Monitored loss", "3 networks"]);
    assert_eq!((learning.charts, learning.lines), (4, 3 + 1 + 1 + 3));
    assert_eq!(page.shows("batch", &["mix"]).images.len(), 3 * 4);
    assert!(!page.has("attention"));
}

#[test]
fn what_is_absent_or_changed_gets_a_plain_note() {
    let desk = leaves::desk();
    let url = "https://www.kaggle.com/c/cassava-leaf-disease-classification/discussion/220751";
    add_to_recipe(&desk, &format!("[source]\nurl = '{url}'\nscores.private = 0.9"));
    let run = desk.run(&format!("{TINY} --fold 0"));
    let answer = |options: &str| desk.json(&format!("report latest {options}"))["runs"][0].take();
    assert_eq!(answer("--no-pictures")["pictures"], 0);
    let page = desk.read("report.html");
    assert!(!page.contains("<img") && page.contains("it is edited in duplicates and"));
    assert_eq!(answer("--level replay")["audit"], "match");
    assert!(desk.read("report.html").contains("replay: "));
    desk.host("report latest --out tiny.toml").ends(2, &["exists and is no report"]);
    desk.host("report latest --out leaves").ends(2, &["no place for a file"]);
    desk.host("report latest --out tiny.toml/page.html").ends(2, &["cannot be written"]);
    desk.host("report latest nothing").ends(2, &["no run's id starts with `nothing`"]);

    desk.write("cloned/registry.toml", desk.read("registry.toml"));
    let page = Page::of(&desk, "latest --root cloned");
    page.shows("header", &[&format!("{:.4}", run.score()), "unchecked"]);
    for part in ["members", "learning", "confusion", "errors", "batch", "time"] {
        page.shows(part, &["no whole copy of this run's record"]);
    }

    for artifact in ["ensemble/oof.csv", "train/a/fold-0/steps.csv"] {
        fs::write(run.path(artifact), "changed").unwrap();
    }
    desk.host("report latest").ends(0, &["fails its audit"]);
    let page = Page::of(&desk, "latest");
    page.shows("header", &["not what its record says", "mismatch"]);
    page.shows("confusion", &["no whole copy of this run's held-out predictions"]);
    page.shows("learning", &["no whole copy of this run's ledgers"]);
}

#[test]
fn a_strangers_plugin_is_not_run_unasked_and_one_that_cannot_draw_is_stood_in_for() {
    let desk = leaves::desk();
    let (mark, real) = (desk.path("it-ran"), built("libcassava.so"));
    let paths = format!("#define MARK \"{}\"\n#define REAL \"{}\"", mark.display(), real.display());
    desk.compile(&(paths + OLD_PLUGIN), "theirs/libcassava.so");

    for (plugin, has_stand_in) in [("cassava", true), ("theirs/libcassava.so", false)] {
        let run = format!("run {TINY} --fold 0 --threads 1 --set plugin={plugin}");
        desk.host_with(&run, "HOST_PLUGINS", desk.path("theirs")).ends(0, &[]);
        desk.host("export latest --out run.tar").ends(0, &[]);
        desk.host("import run.tar --root reader").ends(0, &[]);
        fs::remove_file(&mark).unwrap();
        let report = |options: &str, words: &str| {
            let answer = desk.json(&format!("report latest --root reader {options}"));
            assert!(desk.read("report.html").contains(words), "no `{words}`; {answer}");
            answer["runs"][0]["pictures"] != 0
        };
        if has_stand_in {
            assert!(!report("", "give it with --data"));
        }
        assert_eq!(
            report("--data leaves", "is not trusted (--trust-plugin runs it)"),
            has_stand_in
        );
        assert!(!mark.exists());
        assert_eq!(report("--data leaves --trust-plugin", "is too old to draw"), has_stand_in);
        assert!(mark.exists());
    }
}
