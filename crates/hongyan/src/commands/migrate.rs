//! `hongyan migrate`.

use anyhow::{Context, Result};
use hongyan_store::{Error, Progress, Store};
use indicatif::{ProgressBar, ProgressStyle};

use crate::config::Config;

pub(super) fn run(config: &Config) -> Result<()> {
    config.apply()?;
    let target = Store::postgres(config.database.as_deref().context("name the target with --database")?)?;
    config.require_data()?;
    // What a running server acked after the copy began would be left behind.
    let _lock = config.lock_data().context("stop the server first")?;

    let bar =
        ProgressBar::new(0).with_style(ProgressStyle::with_template("{wide_bar} {percent:>3}% {eta:>4} {msg:20}")?);
    let copied = hongyan_store::copy(&Store::sqlite(&config.data)?, &target, |Progress { table, done, total }| {
        if bar.message() != table {
            bar.set_message(table.to_owned());
            bar.set_length(total);
        }
        bar.set_position(done);
    });
    bar.finish_and_clear();
    let rows = match copied {
        Err(Error::Commit(_)) => copied.context("all or nothing was copied; a second run is refused if it was all")?,
        _ => copied.context("nothing was copied")?,
    };
    println!("Copied and verified {rows} rows. Now serve with --database; the folder is as it was.");
    Ok(())
}
