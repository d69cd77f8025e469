//! Compiles the proto files with protox, so that building needs no protoc.

use std::{env, error::Error, fs, path::PathBuf};

const FILES: [&str; 3] = ["horolog/v1/scheduler.proto", "horolog/v1/worker.proto", "horolog/v1/admin.proto"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler.include_imports(true).include_source_info(true).open_files(FILES)?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("descriptor.bin"), compiler.encode_file_descriptor_set())?;
    tonic_prost_build::configure().btree_map(".").compile_fds(compiler.file_descriptor_set())?;
    Ok(())
}
