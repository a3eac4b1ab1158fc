//! A plugin that misbehaves gets a clear error, and takes nothing else down.

use crate::leaves::{self, TINY};
use crate::support::Said;

#[test]
fn a_panic_or_a_crash_leaves_the_registry_whole() {
    let desk = leaves::desk();
    desk.run(TINY);
    let registry = desk.read("registry.toml");
    for (fault, words) in [
        ("panic", &["panicked at tests/faulty/src/lib.rs", "the plugin's own words"][..]),
        ("panic in a thread", &["the thread's own words"]),
        ("misuse libtorch", &["libtorch: shape '[2, 2]' is invalid for input of size 3\n"]),
        ("want all memory", &["does not fit in memory", "--set batch=N --set accumulate=M"]),
        ("crash", &["crashed", "SIGABRT"]),
        ("exit", &["crashed"]),
    ] {
        let mut run = desk.command(&format!("run {TINY} --set plugin=faulty --set"));
        let said = Said::by(run.arg(format!("data.fault={fault}")));
        said.ends(4, words).ends(
            4,
            &["the plugin faulty failed in `index`", &format!("warning: index: about to {fault}")],
        );
    }
    assert_eq!(desk.read("registry.toml"), registry);
    desk.host("audit --all").ends(0, &[]);
}

#[test]
fn a_library_that_is_not_a_plugin_of_this_version_is_refused() {
    let desk = leaves::desk();
    for (source, words) in [
        ("unsigned HOST_PLUGIN = 99;", &["ABI version 99", "this host has 1", "rebuild"][..]),
        ("int other;", &["not a plugin"]),
    ] {
        desk.compile(source, "plugin.so");
        desk.host(&format!("run {TINY} --set plugin=./plugin.so")).ends(4, words);
    }
    desk.write("plugin.so", "text");
    desk.host(&format!("run {TINY} --set plugin=./plugin.so")).ends(4, &["cannot open"]);
    desk.host(&format!("run {TINY} --set plugin=casava")).ends(2, &["nearest is `cassava`"]);
    assert!(!desk.path("registry.toml").exists());
}

#[test]
fn a_plugin_is_loaded_with_the_workspace_that_makes_cublas_repeat() {
    let desk = leaves::desk();
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        int said = (printf("it is %s", getenv("CUBLAS_WORKSPACE_CONFIG")), exit(1), 0);"#;
    desk.compile(source, "plugin.so");
    let run = format!("run {TINY} --set plugin=./plugin.so");
    desk.host_with(&run, "CUBLAS_WORKSPACE_CONFIG", ":0:0").ends(4, &["it is :4096:8"]);
}

#[test]
fn another_libtorch_is_refused_with_both_versions() {
    let desk = leaves::desk();
    desk.write("old/lib/libtorch_cpu.so", "");
    desk.write("old/build-version", "2.4.0+cpu\n");
    desk.host_with(&format!("run {TINY}"), "LIBTORCH", desk.path("old"))
        .ends(4, &["2.4.0", "2.11.0"]);
}

#[test]
fn a_library_that_starts_a_thread_keeps_workers_from_forking_and_changes_no_bit() {
    let desk = leaves::desk();
    let source = r#"#include <cstdlib>
        #include <pthread.h>
        #include <string>
        #include <thread>
        #include <unistd.h>
        extern "C" char *program_invocation_name;
        static const bool started = std::string(program_invocation_name) == "/proc/self/exe" &&
            (std::thread(pause).detach(), pthread_atfork(abort, nullptr, nullptr) == 0);"#;
    desk.compile(source, "thread.so");
    let line = format!("run {TINY} --fold 0 --threads 1 --root threaded --json");
    let threaded = desk.host_with(&line, "LD_PRELOAD", desk.path("thread.so")).json();
    assert_eq!(threaded["result"], desk.run(&format!("{TINY} --fold 0")).result());
}
