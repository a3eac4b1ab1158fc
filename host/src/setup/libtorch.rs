//! Finding libtorch, or fetching it out of PyTorch's wheel.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use fs_err as fs;

use super::wheel::Wheel;
use super::{cache, variable};

/// The one version that tch 0.24 binds.
pub const VERSION: &str = "2.11.0";

// The wheel's CPU library links against these two, even where there is no card.
const CUDA_RUNTIME: &str = "nvidia-cuda-runtime==13.0.96";
const CUDA_PROFILER: &str = "nvidia-cuda-cupti==13.0.85";

const FIND_INSTALLED: &str =
    "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])";

/// Which of libtorch's libraries are needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    Cpu,
    Cuda,
}

#[derive(Debug, Clone)]
pub struct Libtorch {
    /// Holds `lib` and `include`.
    pub folder: PathBuf,
}

impl Libtorch {
    /// Looks in `LIBTORCH`, in the cache, then at the PyTorch that `python3` has.
    pub fn find(flavour: Flavour) -> Result<Option<Self>> {
        if let Some(folder) = variable("LIBTORCH") {
            let folder = std::path::absolute(folder)?;
            let given = Self { folder };
            given.check(flavour).map_err(|error| {
                error.context("LIBTORCH is set but of no use; unset it, and host fetches its own")
            })?;
            return Ok(Some(given));
        }
        let usable = |candidate: &Self| candidate.check(flavour).is_ok();
        let folder = home(flavour)?.join("torch");
        let fetched = Some(Self { folder }).filter(usable);
        Ok(fetched.or_else(|| Self::installed().filter(usable)))
    }

    pub fn find_or_fetch(flavour: Flavour) -> Result<Self> {
        if let Some(found) = Self::find(flavour)? {
            return Ok(found);
        }
        let home = home(flavour)?;
        let folder = home.join("torch");
        let fetched = Self { folder };
        let torch = format!("torch=={VERSION}");
        let wheel = Wheel {
            title: &format!("libtorch {VERSION}"),
            variable: "LIBTORCH",
            packages: match flavour {
                Flavour::Cpu => &["--no-deps", &torch, CUDA_RUNTIME, CUDA_PROFILER],
                Flavour::Cuda => &[&torch],
            },
        };
        wheel.fetch(&home, || fetched.check(flavour).is_ok())?;
        Ok(fetched)
    }

    /// The library to open first. `libtorch.so` brings in the CUDA one too.
    pub fn library(&self, flavour: Flavour) -> PathBuf {
        self.folder.join(match flavour {
            Flavour::Cpu => "lib/libtorch_cpu.so",
            Flavour::Cuda => "lib/libtorch.so",
        })
    }

    fn installed() -> Option<Self> {
        let mut python = Command::new("python3");
        let output = python.args(["-c", FIND_INSTALLED]).output().ok()?;
        let folder = String::from_utf8(output.stdout).ok()?.trim().into();
        output.status.success().then_some(Self { folder })
    }

    fn check(&self, flavour: Flavour) -> Result<()> {
        let folder = self.folder.display();
        let library = self.library(Flavour::Cpu);
        ensure!(library.is_file(), "{} is missing", library.display());
        match self.version() {
            Some(version) if version == VERSION => {}
            Some(other) => bail!("{folder} holds libtorch {other}, and plugins need {VERSION}"),
            None => bail!("{folder} does not say its version, and plugins need {VERSION}"),
        }
        let has_cuda = self.folder.join("lib/libtorch_cuda.so").is_file();
        ensure!(has_cuda || flavour == Flavour::Cpu, "{folder} has no CUDA");
        Ok(())
    }

    /// A wheel has `version.py`, and the libtorch archive has `build-version`.
    fn version(&self) -> Option<String> {
        let read = |name| fs::read_to_string(self.folder.join(name)).ok();
        let text = read("build-version").or_else(|| {
            let script = read("version.py")?;
            Some(script.split_once("__version__ = '")?.1.to_owned())
        })?;
        text.split(['+', '\'', '\n']).next().map(str::to_owned)
    }
}

fn home(flavour: Flavour) -> Result<PathBuf> {
    Ok(cache()?.join(match flavour {
        Flavour::Cpu => format!("libtorch-{VERSION}"),
        Flavour::Cuda => format!("libtorch-{VERSION}-cuda"),
    }))
}
