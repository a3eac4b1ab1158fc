//! Pretrained weights from the Hugging Face hub, in the cache that its Python client uses.
//!
//! The `hf-hub` crate either ignores the system's certificates (0.5) or triples the host's build
//! (1.0), so the one request that is needed is made here.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use fs_err as fs;
use host_abi::Digest;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::files::{self, Lock};
use crate::setup::{user_cache, variable};
use crate::terminal::Meter;

const FILE: &str = "model.safetensors";
const TIMEOUT: Option<Duration> = Some(Duration::from_mins(2));

/// The weights of `owner/model`. A cached copy is used as it is, so a rerun needs no network.
pub fn weights(name: &str) -> Result<PathBuf> {
    let is_name = |part: &str| {
        let allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        !part.is_empty() && !part.starts_with('.') && part.chars().all(allowed)
    };
    ensure!(
        (name.split_once('/')).is_some_and(|(owner, model)| is_name(owner) && is_name(model)),
        "expected a name such as timm/resnet18.a1_in1k, a .safetensors file, or \"random\""
    );
    let folder_name = format!("models--{}", name.replace('/', "--"));
    let cache = cache()?;
    let repository = cache.join(&folder_name);
    if let Some(file) = cached(&repository) {
        return Ok(file);
    }
    let offline = variable("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
    if ["1", "on", "true", "yes"].contains(&offline.as_str()) {
        bail!("they are not in {} and HF_HUB_OFFLINE is set", cache.display());
    }
    let lock = cache.join(".locks").join(folder_name).join("host.lock");
    let _lock = Lock::take(&lock, &format!("downloading {name}"))?;
    cached(&repository).map_or_else(|| download(name, &repository), Ok)
}

fn home() -> Result<PathBuf> {
    match variable("HF_HOME") {
        Some(home) => Ok(home.into()),
        None => Ok(user_cache()?.join("huggingface")),
    }
}

pub fn cache() -> Result<PathBuf> {
    let given = variable("HF_HUB_CACHE").or_else(|| variable("HUGGINGFACE_HUB_CACHE"));
    let folder = given.map_or_else(|| Ok(home()?.join("hub")), |path| anyhow::Ok(path.into()))?;
    Ok(std::path::absolute(folder)?)
}

fn token() -> Option<String> {
    let file = variable("HF_TOKEN_PATH").map(PathBuf::from);
    let file = file.or_else(|| Some(home().ok()?.join("token")));
    let token = variable("HF_TOKEN").or_else(|| fs::read_to_string(file?).ok())?;
    Some(token.trim().to_owned())
}

fn cached(repository: &Path) -> Option<PathBuf> {
    let commit = fs::read_to_string(repository.join("refs/main")).ok()?;
    let file = repository.join("snapshots").join(commit.trim()).join(FILE);
    file.is_file().then_some(file)
}

fn download(name: &str, repository: &Path) -> Result<PathBuf> {
    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    let address = |revision: &str| {
        let endpoint = endpoint.trim_end_matches('/');
        format!("{endpoint}/{name}/resolve/{revision}/{FILE}")
    };
    tracing::info!("downloading {}", address("main"));
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let config = Agent::config_builder().tls_config(tls.build());
    let agent = Agent::from(config.timeout_connect(TIMEOUT).timeout_per_read(TIMEOUT).build());
    let request = |address: String, head: bool| {
        let mut request = if head { agent.head(address) } else { agent.get(address) };
        if let Some(token) = token() {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        // The commit and digest are on the hub's own answer, not on the file server's after it.
        let redirects = if head { 0 } else { 5 };
        request.config().max_redirects(redirects).build().call()
    };

    let about = request(address("main"), true)?;
    let header = |key: &str| Some(about.headers().get(key)?.to_str().ok()?.trim_matches('"'));
    let is_hex = |text: &&str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_hexdigit());
    let commit = header("x-repo-commit").filter(is_hex);
    let commit = commit.context("the hub names no commit for them; were they renamed?")?;
    let digest = header("x-linked-etag").or_else(|| header("etag"));
    let digest: Option<Digest> = digest.and_then(|text| text.parse().ok());
    let digest = digest.context("the hub gives no SHA-256 for them")?;

    let blob = repository.join("blobs").join(digest.to_string());
    let draft = blob.with_extension("unchecked");
    save(name, request(address("main"), false)?.into_body(), &draft)?;
    if Digest::of_file(&draft)? != digest {
        fs::remove_file(draft)?;
        bail!("the download does not have the hub's digest; try again");
    }
    fs::rename(draft, blob)?;

    let file = repository.join("snapshots").join(commit).join(FILE);
    files::make_parent(&file)?;
    files::if_present(fs::remove_file(&file))?;
    fs::os::unix::fs::symlink(format!("../../blobs/{digest}"), &file)?;
    files::write_whole(&repository.join("refs/main"), commit.as_bytes())?;
    Ok(file)
}

fn save(name: &str, body: Body, path: &Path) -> Result<()> {
    const MEGABYTE: u64 = 1_000_000;
    let total = body.content_length().unwrap_or(0).div_ceil(MEGABYTE);
    let (mut reader, mut meter) = (body.into_reader(), Meter::new(name, "MB"));
    files::write_whole_with(path, |file| {
        let mut done = 0;
        while std::io::copy(&mut reader.by_ref().take(MEGABYTE), file)? > 0 {
            done += 1;
            meter.count(done, total);
        }
        Ok(())
    })
}
