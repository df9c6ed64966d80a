//! Lets the program find Z3's shared library.

fn main() {
    // Absent when Z3 is linked statically.
    if let Ok(folder) = std::env::var("DEP_HORNPIPE_Z3_LIB_DIR") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}
