//! A user's way from `cargo install` to a package, and to a plugin that a stranger audits.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use host_testing::{succeed, workspace};

use crate::conformance::conforms;
use crate::forgeries::{forge_entry, plant};
use crate::support::{Desk, Said, built, text};

/// Our crates compile ten times as fast without optimization. The dependencies keep the settings
/// that they have in the target folder, and so are not compiled again.
const UNOPTIMIZED: &str = "host host-abi host-blend host-nn host-optim host-plugin host-tables \
                           bengali bengali-parquet cassava retinopathy birds tags";
const BRIEF: &str = "--demo --threads 1 --fold 0 --set stages.*.epochs=1";

/// Someone with Rust, libtorch and LightGBM, and nothing of ours.
struct User {
    desk: Desk,
    lightgbm: PathBuf,
}

#[test]
#[ignore = "it replaces what the other tests run in the target folder, so .ci/run runs it last"]
fn an_installed_host_builds_packages_and_audits_without_its_checkout() {
    let user = User::new();
    user.install();
    for solution in ["bengali", "bengali-bias", "retinopathy", "cassava"] {
        user.host(&format!("run {solution} {BRIEF}")).ends(0, &["submission"]);
    }
    user.runs_from_a_package();
    user.catches_a_binary_that_differs_from_its_source();
    user.tests_a_new_plugin_and_names_it();
    user.writes_the_guides_plugin_for_a_stranger_to_audit();
}

impl User {
    fn new() -> Self {
        let desk = Desk::new();
        let line = |name| format!("profile.release.package.{name}.opt-level = 0\n");
        let lines: Vec<_> = UNOPTIMIZED.split_whitespace().map(line).collect();
        desk.write(".cargo/config.toml", lines.concat());
        Self { lightgbm: text(&desk.json("setup")["lightgbm"]).into(), desk }
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        // Build scripts that watch these would run again.
        let is_a_tests =
            |name: &str| name.starts_with("CARGO_PKG") || name.starts_with("CARGO_MANIFEST");
        for (name, _) in std::env::vars().filter(|(name, _)| is_a_tests(name)) {
            command.env_remove(name);
        }
        command.env_remove("HOST_PLUGINS").env_remove("LD_LIBRARY_PATH");
        command.env("CARGO_TARGET_DIR", built("..").canonicalize().unwrap());
        command.env("HOST_CACHE", self.desk.path("cache")).env("LIGHTGBM_LIBRARY", &self.lightgbm);
        command.env("CUDA_VISIBLE_DEVICES", "").current_dir(self.desk.path(""));
        command
    }

    fn host(&self, line: &str) -> Said {
        let said = Said::by(self.command(self.desk.path("bin/host")).args(line.split_whitespace()));
        assert!(
            !said.log.contains("Compiling torch-sys"),
            "see the features in sdk/plugin/Cargo.toml"
        );
        said
    }

    /// From a repository of the working tree, of which nothing is left afterwards.
    fn install(&self) {
        let repository = tempfile::Builder::new().prefix("host-under-test").tempdir().unwrap();
        let git = |line: &str| {
            let mut git = Command::new("git");
            git.current_dir(workspace()).env("GIT_DIR", repository.path());
            succeed(git.env("GIT_WORK_TREE", ".").args(line.split(' ')));
        };
        succeed(Command::new("git").args(["init", "--bare"]).arg(repository.path()));
        git("add --all");
        git("-c user.name=test -c user.email=test@example.com commit --no-gpg-sign -m test");
        let mut install = self.command("cargo");
        install.args("install --locked --config .cargo/config.toml --root . host --git".split(' '));
        succeed(install.arg(format!("file://{}", repository.path().display())));

        let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cargo"));
        let name = repository.path().file_name().unwrap().to_str().unwrap();
        let copies = ["git/db", "git/checkouts"].map(|it| fs::read_dir(home.join(it)).unwrap());
        let copies = copies.into_iter().flatten().map(Result::unwrap);
        let ours = copies.filter(|copy| copy.file_name().to_string_lossy().starts_with(name));
        assert_eq!(ours.map(|copy| fs::remove_dir_all(copy.path()).unwrap()).count(), 2);
    }

    fn runs_from_a_package(&self) {
        self.host("setup --copy-to package").ends(0, &[]);
        let mut bare = Command::new(self.desk.path("package/host"));
        bare.env_clear().env("PATH", "").env("HOME", self.desk.path("elsewhere"));
        bare.env("LIBTORCH", std::env::var_os("LIBTORCH").unwrap()).current_dir(self.desk.path(""));
        let line = format!(
            "run package/solutions/cassava.toml {BRIEF} --device cpu --root elsewhere --json"
        );
        let (packaged, own) =
            (Said::by(bare.args(line.split(' '))).json(), self.host("show latest --json").json());
        for field in ["result", "plugin", "source"] {
            assert_eq!(text(&packaged[field]), text(&own[field]));
        }
    }

    fn catches_a_binary_that_differs_from_its_source(&self) {
        let plugin = text(&self.host("show latest --json").json()["plugin"]).to_owned();
        let stored = self.desk.path(format!("host-store/objects/{}/{plugin}", &plugin[..2]));
        let other = plant(&self.desk, [fs::read(stored).unwrap(), vec![0]].concat());
        forge_entry(&self.desk, |table| table.replace(&plugin, &other));
        self.host("audit latest").ends(0, &[]);
        self.host("audit latest --level predictions --rebuild")
            .ends(1, &["not what its recorded source compiles to"]);
    }

    fn tests_a_new_plugin_and_names_it(&self) {
        self.host("plugin new birds").ends(0, &[]);
        self.host("plugin test birds").ends(0, &["1 passed"]);
        self.host("plugin build birds").ends(0, &["libbirds.so"]);
        assert!(self.desk.read("birds/.host/recipe.schema.json").contains("label_column"));
        self.host("run birds/birds.toml --set plugin=birds --dry-run").ends(0, &["train/first"]);
        // The recipe says `plugin = "."`, and a root that has moved is trusted no longer.
        let brief = "--demo --fold 0 --threads 1 --set stages.*.epochs=1";
        self.host(&format!("run birds/birds.toml {brief} --root here")).ends(0, &[]);
        fs::rename(self.desk.path("here"), self.desk.path("there")).unwrap();
        self.host("audit latest --level predictions --root there").ends(0, &["stands in"]);

        self.desk.edit("birds/src/lib.rs", "impl Data for", "impl Date for");
        self.host("run birds/birds.toml --demo").ends(2, &["`Date`", "does not compile"]);
    }

    fn writes_the_guides_plugin_for_a_stranger_to_audit(&self) {
        self.host("plugin new tags").ends(0, &[]);
        let mut copy = self.command("cp");
        let example = workspace().join("examples/tags");
        succeed(copy.arg("-r").args(["src", "tags.toml"].map(|it| example.join(it))).arg("tags"));
        conforms(&self.host("plugin check tags --threads 1 --set stages.*.epochs=2 --json"));
        let run =
            self.host("run tags/tags.toml --demo --threads 1 --set stages.*.epochs=2 --root own");
        assert!(!run.ends(0, &["samples_f1"]).log.contains("building"));
        self.host("export latest --out run.tar --root own").ends(0, &[]);

        fs::remove_dir_all(self.desk.path("tags")).unwrap();
        self.host("import run.tar --root stranger").ends(0, &[]);
        let audit =
            |more| self.host(&format!("audit latest --level replay --root stranger {more}"));
        audit("").ends(3, &["is not trusted"]);
        audit("--rebuild").ends(2, &["--trust-plugin"]);
        audit("--rebuild --trust-plugin").ends(0, &["compiles to the recorded plugin", "100.0%"]);
    }
}
