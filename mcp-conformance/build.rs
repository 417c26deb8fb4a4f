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
        if is_case(&group) {
            println!("cargo::error=move {} into a folder of recordings/, or it is never run", group.display());
        }
        for file in fs::read_dir(&group).into_iter().flatten() {
            let file = file?.path();
            if is_case(&file) {
                let stem = |path: &Path| path.file_stem().unwrap_or_default().display().to_string();
                let name = format!("{}/{}", stem(&group), stem(&file));
                entries.push(format!("({name:?}, include_bytes!({:?})),\n", std::path::absolute(file)?));
            }
        }
    }
    entries.sort();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("corpus.rs"), format!("&[\n{}]", entries.concat()))
}

fn is_case(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}
