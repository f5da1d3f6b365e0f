//! The built program, for tests of a whole process.

use std::{path::Path, process::Stdio};

use hongyan_testbed::Node;
use tokio::process::Command;

use super::{API_KEY, Api, OPERATOR_KEY};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_hongyan");
pub(crate) const KEYS: [(&str, &str); 2] = [("HONGYAN_API_KEY", API_KEY), ("HONGYAN_OPERATOR_KEY", OPERATOR_KEY)];

/// The program in `folder`, with none of the caller's variables.
pub(crate) fn hongyan(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(BINARY);
    command.args(args).current_dir(folder).env_clear().stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// For a node that was started with [`KEYS`].
pub(crate) fn backend_of(node: &Node) -> Api {
    Api::anonymous(&node.url()).with(API_KEY)
}
