//! Lists `recordings/`, so that adding a case is adding a file.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    if env::var_os("CARGO_FEATURE_SUITE").is_none() {
        println!("cargo::rerun-if-changed=build.rs");
        return Ok(());
    }
    println!("cargo::rerun-if-changed=recordings");
    let mut entries = Vec::new();
    for group in fs::read_dir("recordings")? {
        let group = group?.path();
        for file in fs::read_dir(&group).into_iter().flatten() {
            let file = file?.path();
            if file.extension().is_some_and(|extension| extension == "jsonl") {
                let stem = |path: &Path| path.file_stem().unwrap_or_default().display().to_string();
                let name = format!("{}/{}", stem(&group), stem(&file));
                entries.push(format!("({name:?}, include_str!({:?})),\n", std::path::absolute(file)?));
            }
        }
    }
    entries.sort();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("corpus.rs"), format!("&[\n{}]", entries.concat()))
}
