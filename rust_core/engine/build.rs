//! Compiles `proto/` into Rust types and a descriptor set.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    let root = "../../proto";
    println!("cargo:rerun-if-changed={root}");
    let mut files = fs::read_dir(format!("{root}/backtrail/v1"))?
        .map(|file| Ok(file?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    let mut set = protox::compile(files, [root])?;
    prost_build::compile_fds(set.clone())?;
    set.file.iter_mut().for_each(|file| file.source_code_info = None);
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("descriptors.bin"), set.encode_to_vec())?;
    Ok(())
}
