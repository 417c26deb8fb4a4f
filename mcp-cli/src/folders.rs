//! Where `weft` keeps things between runs.

use crate::exit::{Failure, Result};
use etcetera::BaseStrategy;
use std::path::PathBuf;

/// The user's state folder: `$XDG_STATE_HOME/weft`, or what stands for it. It may not exist yet.
pub(crate) fn state() -> Result<PathBuf> {
    let base = etcetera::choose_base_strategy().map_err(|why| Failure::usage(format_args!("{why}; set HOME")))?;
    Ok(base.state_dir().unwrap_or_else(|| base.data_dir()).join("weft"))
}
