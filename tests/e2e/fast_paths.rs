//! What a card's fast paths can show without one.

use std::process::Command;

use host_testing::succeed;
use serde_json::json;

use crate::leaves::{self, DIVERGING, EVERY_OPTION, TINY};
use crate::support::built;

#[test]
fn they_change_no_file_of_a_training_and_the_record_names_them() {
    let line = format!("{TINY} --fold 0 {EVERY_OPTION} --set precision=float16 --threads 1");
    let (plain_desk, desk) = (leaves::desk(), leaves::desk());
    let (plain, fast) = (plain_desk.run(&line), desk.run(&format!("{line} --fast-paths on")));
    assert_eq!(fast.result(), plain.result());
    for ledger in ["train/a/fold-0/steps.csv", "train/a/fold-0/epochs.csv"] {
        assert_eq!(desk.read(fast.path(ledger)), plain_desk.read(plain.path(ledger)));
    }

    assert_eq!(plain_desk.json("show latest")["fast_paths"], json!({}));
    let all = "copy_stream, joined_optimizer, prediction_graph, training_graphs\n";
    desk.host("show latest").ends(0, &[all]);
}

#[test]
fn a_loss_that_is_no_number_stops_them_too() {
    let desk = leaves::desk();
    desk.host(&format!("run {TINY} --fold 0 {DIVERGING} --fast-paths on"))
        .ends(4, &["the loss is NaN at step 1, in epoch 1"]);
    assert!(!desk.path("registry.toml").exists());
}

/// The shim declares CUDA graphs by hand. A mangled name holds the types of the arguments too.
#[test]
fn a_plugin_needs_no_cuda_library_and_asks_only_for_what_that_has() {
    let plugin = built("libcassava.so");
    let needed = succeed(Command::new("readelf").arg("--dynamic").arg(&plugin));
    assert!(needed.contains("libtorch_cpu.so") && !needed.contains("cuda"), "{needed}");

    let symbols = succeed(Command::new("nm").args(["-D", "--undefined-only"]).arg(&plugin));
    let of_cuda: Vec<_> = symbols.lines().filter(|line| line.contains("_ZN2at4cuda")).collect();
    assert_eq!(of_cuda.len(), 6, "{of_cuda:?}");
    let library = format!("{}/lib/libtorch_cuda.so", env!("LIBTORCH"));
    if !std::path::Path::new(&library).exists() {
        return println!("this libtorch has no CUDA library to look them up in");
    }
    let defined = succeed(Command::new("nm").args(["-D", "--defined-only", &library]));
    for line in of_cuda {
        let name = line.trim().strip_prefix("w ").expect("a weak symbol");
        assert!(defined.contains(&format!(" T {name}\n")), "{name}");
    }
}
