//! Lets the binary and the tests find Z3's shared library, wherever they are run from.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The binary carries this suite.
    println!("cargo::rerun-if-changed=benchmarks");
    // Absent when Z3 is linked statically.
    if let Ok(folder) = std::env::var("DEP_HORNPIPE_Z3_LIB_DIR") {
        // The first is where `scripts/package` puts the library.
        println!("cargo::rustc-link-arg=-Wl,-rpath,$ORIGIN/../lib/hornpipe,-rpath,{folder}");
        // A dependent reads this as `DEP_HORNPIPE_Z3_LIB_DIR` too.
        println!("cargo::metadata=z3_lib_dir={folder}");
        println!("cargo::rustc-env=HORNPIPE_Z3_LIB_DIR={folder}");
    }
}
