//! LightGBM.
pub fn find() -> anyhow::Result<Option<std::path::PathBuf>> {
    Ok(None)
}
pub fn find_or_fetch() -> anyhow::Result<std::path::PathBuf> {
    anyhow::bail!("not built")
}
