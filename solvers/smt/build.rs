//! Finds or fetches Z3's shared library, and links it.
//!
//! A dependent's build script reads the library's folder from `DEP_HORNPIPE_Z3_LIB_DIR`, to set
//! its run path. The variable is absent when Z3 is linked statically.

use std::error::Error;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The version that `REQUIREMENTS` pins.
const VERSION: &str = "5.5.0.0";
const REQUIREMENTS: &str = "z3-requirements.txt";
const ADVICE: &str = "hornpipe needs Z3's shared library. Either install Python 3 with pip, which \
    fetches it; or set HORNPIPE_Z3_DIR to an installation of Z3 4.13.3 or later; or build with \
    `--features gh-release` or `--features vendored`.";

fn main() {
    println!("cargo::rerun-if-env-changed=HORNPIPE_Z3_DIR");
    println!("cargo::rerun-if-changed={REQUIREMENTS}");
    if cfg!(any(feature = "vendored", feature = "gh-release")) {
        return;
    }
    if let Err(error) = find().and_then(|folder| link(&folder)) {
        error.to_string().lines().chain([ADVICE]).for_each(|line| println!("cargo::error={line}"));
    }
}

fn extension() -> &'static str {
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "macos") { "dylib" } else { "so" }
}

/// The folder that holds the library.
fn find() -> Result<PathBuf> {
    let root = match env::var_os("HORNPIPE_Z3_DIR") {
        Some(root) => PathBuf::from(root),
        None => fetch()?.join("z3"),
    };
    let library = format!("libz3.{}", extension());
    let folder = ["", "lib", "lib64", "bin"]
        .into_iter()
        .map(|folder| root.join(folder))
        .find(|folder| folder.join(&library).exists())
        .ok_or_else(|| format!("there is no {library} in {}", root.display()))?;
    Ok(folder.canonicalize()?)
}

/// Unpacks the pinned Python package into the user's cache, unless it is there.
fn fetch() -> Result<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .ok_or("there is no home folder to keep Z3 in")?
        .join("hornpipe");
    let package = cache.join(format!("z3-{VERSION}-{}", env::var("CARGO_CFG_TARGET_ARCH")?));
    if package.exists() {
        return Ok(package);
    }
    fs::create_dir_all(&cache).map_err(|e| format!("cannot create {}: {e}", cache.display()))?;
    let staging = tempfile::tempdir_in(&cache)?;
    let unpacked = staging.path().join("package");
    let pip = Command::new("python3")
        .args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--no-user"])
        .args(["--only-binary=:all:", "--require-hashes", "-r", REQUIREMENTS, "--target"])
        .arg(&unpacked)
        .output()
        .map_err(|error| format!("cannot run python3: {error}"))?;
    if !pip.status.success() {
        let complaint = String::from_utf8_lossy(&pip.stderr);
        return Err(format!("pip could not fetch z3-solver {VERSION}:\n{complaint}").into());
    }
    // Renaming is atomic, and fails harmlessly if a concurrent build got there first.
    match fs::rename(unpacked, &package) {
        Err(error) if !package.exists() => Err(error.into()),
        _ => Ok(package),
    }
}

fn link(folder: &Path) -> Result<()> {
    // Cargo lets tests load libraries from under `OUT_DIR` only.
    let links = PathBuf::from(env::var("OUT_DIR")?).join("lib");
    if links.exists() {
        fs::remove_dir_all(&links)?;
    }
    fs::create_dir(&links)?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().as_encoded_bytes().starts_with(b"libz3.") {
            symlink(entry.path(), links.join(entry.file_name()))?;
        }
    }
    // `z3-sys` asks for `-lz3`, which may find an older library of the system. Under a name of its
    // own ours comes first and supplies every symbol, so the linker drops the other.
    let library = folder.join(format!("libz3.{}", extension()));
    symlink(&library, links.join(format!("libhornpipe_z3.{}", extension())))?;
    println!("cargo::rerun-if-changed={}", library.display());
    println!("cargo::rustc-link-search=native={}", links.display());
    println!("cargo::rustc-link-lib=dylib=hornpipe_z3");
    println!("cargo::metadata=lib_dir={}", folder.display());
    Ok(())
}
