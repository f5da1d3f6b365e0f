//! The `changed` notification. Rows are read after their commit, off the writer, and only for connected users.
//! They need no order among other frames, since their versions give them one.

use futures_util::{StreamExt, stream};
use hongyan_protocol::socket::CloseCode;

use crate::{Engine, sync};

/// Leaves some of the readers free for calls.
const USERS_AT_ONCE: usize = 2;

pub(crate) async fn push_changed_rows(engine: Engine) {
    let engine = &engine;
    loop {
        let changed = stream::iter(engine.hub.changed_rows.take().await);
        let pushed = changed.for_each_concurrent(USERS_AT_ONCE, |(user, rows)| async move {
            let reader = user.clone();
            match engine.read(move |tx| sync::load_changed(tx, &reader, rows)).await {
                Ok(frames) => frames.iter().for_each(|changes| engine.hub.push(&user, changes)),
                Err(_) => engine.hub.close(&user, CloseCode::OUT_OF_TOUCH),
            }
        });
        pushed.await;
    }
}
