//! Generates `include/tickshot.h`, `csharp/Tickshot.cs` and `csharp/Safe/Enums.cs`, in the package or in the folder
//! given as an argument.

mod enums;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let out = std::env::args_os().nth(1).map_or(package.clone(), PathBuf::from);
    for folder in ["include", "csharp/Safe"] {
        fs::create_dir_all(out.join(folder))?;
    }

    let config = cbindgen::Config::from_file(package.join("generate/cbindgen.toml"))?;
    let header =
        cbindgen::Builder::new().with_config(config).with_src(package.join("src/lib.rs")).generate()?;
    header.write_to_file(out.join("include/tickshot.h"));
    let header = fs::read_to_string(out.join("include/tickshot.h"))?;
    fs::write(out.join("csharp/Safe/Enums.cs"), enums::generate(&header)?)?;

    // Function pointers and `nint` are not available in Mono or in older versions of Unity.
    let binding = csbindgen::Builder::default()
        .csharp_namespace("Tickshot")
        .csharp_class_name("Native")
        .csharp_class_accessibility("public")
        .csharp_dll_name("tickshot_ffi")
        .csharp_use_function_pointer(false)
        .csharp_use_nint_types(false)
        .csharp_generate_const_filter(|name| name.starts_with("TICKSHOT_"));
    let binding = sources(&package.join("src"))?.iter().fold(binding, csbindgen::Builder::input_extern_file);
    binding.generate_csharp_file(out.join("csharp/Tickshot.cs"))
}

/// Returns every file under `folder`, sorted by path.
fn sources(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { sources(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}
