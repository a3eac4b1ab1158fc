//! What changes a result, and what must not.

use crate::leaves::{self, TINY};

/// 110 steps, with every kind of random draw.
const BUSY: &str = "--set stages.main.epochs=22 --set mix.name=cut_mix --set pair.side=8 --set pair.p=0.5 \
                    --set model.head.name=linear --set model.head.dropout=0.2 --threads 2";

#[test]
fn roots_jobs_and_loader_threads_change_no_bit() {
    let desk = leaves::desk();
    let results = [(1, 1), (2, 2), (3, 7)].map(|(jobs, loaders)| {
        let run = desk.run(&format!(
            "{TINY} {BUSY} --root root{jobs} --jobs {jobs} --loader-threads {loaders}"
        ));
        assert_eq!(run.numbers("train/a/fold-0/steps.csv", "step").len(), 110);
        run.result().to_owned()
    });
    assert_eq!(results, [0; 3].map(|first| results[first].clone()));
}

#[test]
fn each_seed_has_its_own_result_and_zero_is_one_of_them() {
    let desk = leaves::desk();
    let [zero, again, one] = [(0, "x"), (0, "y"), (1, "x")]
        .map(|(seed, root)| desk.run(&format!("{TINY} --seed {seed} --root {root}")));
    assert_eq!(zero.result(), again.result());
    assert_ne!(zero.result(), one.result());
}

#[test]
fn the_caches_of_images_change_no_bit_when_cold_warm_damaged_or_too_small() {
    let desk = leaves::desk();
    let shrunk = format!("{TINY} --set prepare=[{{name='resize'}}]");
    let cold = desk.run(&shrunk);
    let shelves = std::fs::read_dir(desk.path("host-store/cache/prepared")).unwrap();
    let [shelf] = &shelves.map(|entry| entry.unwrap().path()).collect::<Vec<_>>()[..] else {
        panic!("not one shelf")
    };
    let files: Vec<_> =
        std::fs::read_dir(shelf).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), leaves::ROWS + 2);

    std::fs::copy(&files[0], &files[1]).unwrap();
    std::fs::remove_dir_all(desk.path("host-store/tasks")).unwrap();
    let warm = desk.run(&shrunk);
    let none = desk.run(&format!("{shrunk} --root other --disk-cache 0 --memory-cache 0"));
    assert_eq!(warm.ran("train").len(), 2);
    assert_eq!([warm.result(), none.result()], [cold.result(); 2]);
}

#[test]
fn a_sheet_as_a_spreadsheet_saves_it_gives_the_same_result_and_ids_stay_text() {
    let desk = leaves::desk();
    let clean = desk.run(TINY);
    assert_eq!(clean.rows("submission/submission.csv", ["image_id"]), [["1e5"], ["007"]]);

    let rows = desk.read("leaves/train.csv").replace("image_id,label", "Image_ID,Label");
    desk.write(
        "leaves/train.csv",
        format!("\u{feff}My labels\n\n{rows}\n,\n").replace(',', ";").replace('\n', "\r\n"),
    );
    desk.write("leaves/train_images/.DS_Store", "litter");
    assert_eq!(desk.run(&format!("{TINY} --root other")).result(), clean.result());
}

#[test]
fn a_run_needs_nothing_from_the_environment_but_its_libraries_places() {
    let desk = leaves::desk();
    let usual = desk.run(TINY);
    let mut bare = desk.command(&format!("run {TINY} --threads 1 --root other --json"));
    bare.env_clear().env("HOST_PLUGINS", crate::support::built(""));
    bare.env("LIBTORCH", std::env::var_os("LIBTORCH").unwrap());
    // These would change the bits, and no record would show it.
    bare.env("ATEN_CPU_CAPABILITY", "default").env("ONEDNN_MAX_CPU_ISA", "SSE41");
    assert_eq!(crate::support::Said::by(&mut bare).json()["result"], usual.result());
}
