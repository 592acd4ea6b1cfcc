//! Has an opencode load the parts of the runtime that hold it to its lane and to its caps.

use std::path::PathBuf;

use crate::agent::runtime;
use crate::error::Result;
use crate::store::Run;

/// Puts them where opencode 2 finds them for every lane, and returns their paths for opencode 1, the bridge's first.
pub fn install(run: &Run) -> Result<Vec<PathBuf>> {
    let package = runtime::install(run)?.join("opencode");
    let below_run = package.strip_prefix(run.folder()).unwrap_or(&package).display();
    // opencode's file tools run outside the sandbox, so there the guard is part of it.
    let guard = (run.is_sandboxed || !run.is_unguarded).then_some("guard");
    let mut plugins = vec![package.join("bridge.js")];
    for name in ["attendant"].into_iter().chain(guard) {
        let file = run.opencode_folder().join(format!("plugins/multi-model-{name}/index.js"));
        runtime::write_if_new(
            &file,
            &format!("export {{ default }} from \"../../../{below_run}/{name}.js\";\n"),
        )?;
        plugins.push(file);
    }
    Ok(plugins)
}
