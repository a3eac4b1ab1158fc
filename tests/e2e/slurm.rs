//! `--executor slurm`, on a real Slurm.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};

use crate::cards;
use crate::cluster::{Cluster, until};
use crate::leaves::{self, DIVERGING, TINY};
use crate::support::{Desk, Said, signal};

const SLURM: &str = "--executor slurm --threads 1";

/// The first job is submitted, and then its answer is lost, as on a busy cluster.
const FLAKY_SBATCH: &str = r#"#!/bin/sh
PATH=${PATH#*:}
case "$*" in *--test-only*) exec sbatch "$@" ;; esac
mkdir "$0.failed" 2> /dev/null || exec sbatch "$@"
sbatch "$@" > /dev/null
echo "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation" >&2
exit 1
"#;

#[test]
fn each_task_is_one_job_with_the_local_bits_whatever_the_folder_is_called() {
    let (cluster, desk) = (Cluster::start(0), leaves::desk());
    let local = desk.run(TINY);
    desk.write("bin/sbatch", FLAKY_SBATCH);
    fs::set_permissions(desk.path("bin/sbatch"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", desk.path("bin").display(), std::env::var("PATH").unwrap());
    let folder = desk.path("it's \"my\" $HOME; `id` 100%j\n#SBATCH é");
    desk.link(&format!("{}/da\\ta", folder.display()), &desk.path("leaves"));

    let mut host = desk.command(&format!("run tiny.toml {SLURM} --slurm-time 7 --json"));
    host.arg("--root").arg(&folder).arg("--data").arg(folder.join("da\\ta"));
    // A user's habit, which would hide the jobs.
    cluster.reach(&mut host).env("PATH", path).env("SQUEUE_PARTITION", "other");
    let said = Said::by(&mut host);
    said.ends(0, &["the default partition has no GPU", "Socket timed out"]);
    assert_eq!(said.json()["result"], local.result());
    let tasks = local.answer["tasks"]["ran"].as_u64().unwrap() as usize;
    // CPUs, memory, time and partition.
    assert_eq!(cluster.jobs("%c,%m,%l,%P"), vec!["1,0,7:00,main"; tasks]);

    assert_eq!(Said::by(&mut host).json()["tasks"]["cached"], tasks);
    Said::by(desk.command("audit latest --root").arg(&folder)).ends(0, &[]);
}

/// A run of one long training, whose job the test catches at work.
struct Ordeal {
    cluster: Cluster,
    desk: Desk,
    options: String,
    host: Option<Child>,
}

impl Ordeal {
    fn start_host(&mut self) {
        let mut host = self.desk.command(&format!("run {} {SLURM} --json", self.options));
        let log = File::create(self.desk.path("log")).unwrap();
        host.process_group(0).stdout(Stdio::piped()).stderr(log);
        self.host = Some(self.cluster.reach(&mut host).spawn().unwrap());
    }

    fn snapshots(&self) -> usize {
        let tasks = fs::read_dir(self.desk.path("host-store/work")).into_iter().flatten().flatten();
        let files = tasks.filter_map(|task| fs::read_dir(task.path().join("output")).ok());
        let files = files.flatten().flatten();
        files.filter(|file| file.file_name().to_string_lossy().starts_with("epoch-")).count()
    }

    /// Lets the training get further, and holds its job still, so that it cannot end too soon.
    fn catch(&self) -> String {
        let before = self.snapshots();
        until(|| (self.snapshots() > before + 1).then_some(()));
        self.signal_job("STOP");
        self.cluster.jobs("%i").pop().unwrap()
    }

    /// Not through `scancel`, after whose STOP Slurm lists a job as stopped even once it has ended.
    fn signal_job(&self, name: &str) {
        let jobs = self.desk.path("host-store/jobs").canonicalize().unwrap();
        for process in fs::read_dir("/proc").unwrap().flatten() {
            let link = |name| fs::read_link(process.path().join(name));
            if link("exe").is_ok_and(|program| program.starts_with(&jobs))
                && let Ok(id) = process.file_name().to_string_lossy().parse()
            {
                signal(name, id);
            }
        }
    }

    fn logs(&self, words: &str) {
        until(|| self.desk.read("log").contains(words).then_some(()));
    }

    fn state_of(&self, id: &str) -> String {
        self.cluster.tool(&format!("squeue --states=all --noheader --format=%T --jobs={id}"))
    }
}

impl Drop for Ordeal {
    fn drop(&mut self) {
        if let Some(mut host) = self.host.take() {
            println!("{}", self.desk.read("log"));
            host.kill().ok();
            host.wait().ok();
        }
    }
}

#[test]
fn a_training_ends_on_the_local_bits_whatever_befalls_its_jobs_and_its_host() {
    let options = format!("{TINY} --fold 0 --set stages.main={{epochs=200,snapshot_every=5}}");
    let (cluster, desk) = (Cluster::start(0), leaves::desk());
    let mut it = Ordeal { cluster, desk, options: options.clone(), host: None };
    it.start_host();

    let id = it.catch();
    it.cluster.tool(&format!("scontrol requeue {id}"));
    it.logs("going on after step");
    assert_eq!(it.catch(), id);
    it.signal_job("KILL");
    it.logs(&format!("job {id} is FAILED; submitting it again"));

    let id = it.catch();
    it.cluster.tool("sbatch --partition=urgent --exclusive --wrap=true");
    it.logs(&format!("job {id} is PREEMPTED; submitting it again"));

    let id = it.catch();
    it.cluster.tool(&format!("scontrol update JobId={id} EndTime=now"));
    it.logs(&format!("job {id} is TIMEOUT; submitting it again"));

    let (id, mut host) = (it.catch(), it.host.take().unwrap());
    signal("INT", -i64::from(host.id()));
    assert_eq!(host.wait().unwrap().signal(), Some(2));
    assert_eq!(it.state_of(&id), "CANCELLED\n");

    it.start_host();
    let (id, mut host) = (it.catch(), it.host.take().unwrap());
    host.kill().unwrap();
    host.wait().unwrap();
    let beside = |line: &str| Said::by(it.cluster.reach(&mut it.desk.command(line)));
    beside("gc --unfinished").ends(0, &["nothing was removed"]);
    beside(&format!("run {options} --threads 1")).ends(4, &[&format!("scancel {id}")]);

    it.start_host();
    it.logs(&format!("picking up job {id}"));
    it.signal_job("CONT");
    let unbroken = it.desk.run(&format!("{options} --root unbroken"));
    let printed = it.host.take().unwrap().wait_with_output().unwrap().stdout;
    let log = it.desk.read("log");
    let answer: serde_json::Value = serde_json::from_slice(&printed).unwrap();
    assert_eq!(answer["result"], unbroken.result(), "{log}");
    assert!(log.contains("going on after step"), "{log}");
    assert_eq!(it.state_of(&id), "COMPLETED\n");
    assert_eq!(it.desk.json("runs").as_array().unwrap().len(), 1);
}

#[test]
fn a_failed_jobs_error_and_log_reach_the_user() {
    let (cluster, desk) = (Cluster::start(0), leaves::desk());
    let command = |options: &str| desk.command(&format!("run {TINY} {SLURM} {options}"));
    let run = |options: &str| Said::by(cluster.reach(&mut command(options)));

    // The other character that `--output` does not take as it stands.
    let said = run(r"--root back\slash%j --set plugin=faulty --set data.fault=panic");
    said.ends(4, &["warning: index: about to panic", "failed in `index`", "plugin's own words"]);
    let log = said.log.trim_end().rsplit_once(" is ").unwrap().1;
    assert!(desk.read(log).contains("the plugin's own words"));

    let said = {
        let mut host = command("--set plugin=faulty --set");
        Said::by(cluster.reach(host.arg("data.fault=get killed")))
    };
    said.ends(4, &["got no further", "--slurm-memory", "and ends:", "cut off by signal 9"]);
    assert_eq!(said.log.matches("submitting it again").count(), 2);

    // One job fills the node, so the other folds are waiting when the first one diverges.
    run(&format!("{DIVERGING} --set folds.count=8 --slurm-cpus 4"))
        .ends(4, &["letting the running tasks finish"]);
    let states = cluster.jobs("%T");
    assert!(
        states.contains(&"CANCELLED".into()) && !states.contains(&"PENDING".into()),
        "{states:?}"
    );

    desk.write("leaves/train_images/7.jpg", "no picture");
    run("").ends(2, &["7.jpg"]);

    let jobs = cluster.jobs("%i");
    run("--slurm-partition absent").ends(2, &["invalid partition specified: absent"]);
    run("--slurm-cpus 5").ends(2, &["--cpus-per-task=5"]);
    run("--device cuda").ends(2, &["--gres=gpu:1"]);
    run("--device cuda:1").ends(2, &["without a number"]);
    run("--slurm-option array=1-3").ends(2, &["--array"]);
    Said::by(cluster.reach(&mut command("")).env("PATH", "")).ends(4, &["must be on PATH"]);
    desk.host(&format!("run {TINY} --slurm-time 5")).ends(2, &["--executor slurm"]);
    assert_eq!(cluster.jobs("%i"), jobs);
    assert!(!desk.path("registry.toml").exists());
}

#[test]
fn jobs_take_the_cards_that_slurm_gives_though_the_login_node_has_none() {
    let (cluster, desk) = (Cluster::start(2), cards::desk());
    let options = "--slurm-cpus 2 --slurm-memory 2G --slurm-cpu-partition other --json";
    let line = format!("run {TINY} --executor slurm {options}");
    let mut host = cards::with_cards(&desk, "A100,A100", &line);
    let said = Said::by(cluster.reach(&mut host).env("CUDA_VISIBLE_DEVICES", ""));
    said.ends(0, &["computing on CUDA: the default partition has GPUs"]);
    let computed = cards::uses(&desk, "task").len();
    for job in cluster.jobs("%j,%P,%b,%c,%m") {
        let (name, asked) = job.split_once(',').unwrap();
        let computes = name.starts_with("train/") || name.starts_with("predict/");
        let asked = asked.replace("gres:", "").replace("gres/", "");
        assert_eq!(asked, if computes { "main,gpu:1,2,2G" } else { "other,N/A,2,2G" });
    }
    assert_eq!(cluster.jobs("%P").iter().filter(|name| *name == "main").count(), computed);

    let here = format!("run {TINY} --root here --json");
    let here = Said::by(&mut cards::with_cards(&desk, "A100", &here)).json();
    assert_eq!(said.json()["result"], here["result"]);
    assert_eq!(said.json()["numerics"], here["numerics"]);
}
