//! Checking libtorch.

use std::path::Path;

use crate::doctor::{Fault, Finding, device};

/// The header of the libtorch that this was built against.
const BUILT_AGAINST: &str =
    include_str!(concat!(env!("OUTPLY_LIBTORCH_LIB"), "/../include/torch/headeronly/version.h"));

/// Looks at the library that the loader really chose, which `LD_LIBRARY_PATH` can change.
pub fn check_library() -> Finding {
    const REMEDY: &str = "take any other torch off LD_LIBRARY_PATH, or install outply again";
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let loaded =
        maps.lines().find_map(|line| line[line.find('/')?..].strip_suffix("/libtorch_cpu.so"));
    let directory = Path::new(loaded.unwrap_or(env!("OUTPLY_LIBTORCH_LIB")));
    let wanted = version(BUILT_AGAINST, &["MAJOR", "MINOR"]).unwrap_or_default();
    // A deployed copy may have no headers, and so no version to read.
    let found = match header_version(directory) {
        Some(version) if !version.starts_with(&format!("{wanted}.")) => {
            let detail = format!("{} is {version}, not {wanted}", directory.display());
            return Err(Fault::new(detail, REMEDY));
        }
        Some(version) => format!("{version} in {}", directory.display()),
        None => format!("in {}", directory.display()),
    };
    device::check_cpu().map_err(|cause| Fault::new(format!("{found}: {cause}"), REMEDY))?;
    Ok(found)
}

fn header_version(lib: &Path) -> Option<String> {
    let header = ["headeronly", "csrc/api/include/torch"].iter().find_map(|folder| {
        std::fs::read_to_string(lib.join(format!("../include/torch/{folder}/version.h"))).ok()
    })?;
    version(&header, &["MAJOR", "MINOR", "PATCH"])
}

fn version(header: &str, parts: &[&str]) -> Option<String> {
    let part = |name| {
        let prefix = format!("#define TORCH_VERSION_{name} ");
        header.lines().find_map(|line| line.strip_prefix(&prefix))
    };
    Some(parts.iter().map(part).collect::<Option<Vec<_>>>()?.join("."))
}
