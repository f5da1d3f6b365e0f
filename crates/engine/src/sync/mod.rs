//! `sync`: the rows that a device mirrors, and which of them changed while it was away.
//!
//! Sync is by state, not by a log of changes. Each mirrored row carries the stamp of its last write, and a cursor is a
//! position among the stamps. So being away for a month costs no more than a first sign-in, and nothing is written
//! for each device or member.

mod pager;

use hongyan_protocol::{
    Id, Limit,
    sync::{Changes, SyncRows, Synced},
};
use hongyan_store::{FromRow, Param, Tx};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use self::pager::Pager;
use crate::{
    Engine,
    access::UserKey,
    conversations::{ConversationKey, Conversations},
    error::{Reply, Result},
    paging::{Room, decode_cursor},
    users::Profiles,
};

/// One kind of row that a device mirrors.
pub(crate) trait Mirror {
    /// Never changes for a row, so that paging by it skips none. Its default comes before every row.
    type Key: Param + FromRow + Default + Serialize + DeserializeOwned;
    type Row: Serialize;

    /// Names this kind in a cursor, so it never changes.
    const NAME: &'static str;
    /// The first `$6` keys after `$3`, in order, of the rows of user `$2` in app `$1` that match [`since!`].
    const CHANGED: &'static str;

    /// The rows as `user` sees them now, one for each key.
    fn load(tx: &mut Tx<'_>, user: &UserKey, keys: &[Self::Key]) -> Result<Vec<Option<Self::Row>>>;

    fn list(changes: &mut Changes) -> &mut Vec<Self::Row>;

    /// A device that starts from nothing is spared these.
    fn is_tombstone(_: &Self::Row) -> bool {
        false
    }
}

/// SQL for "this stamp is after the cursor's position", in [`Mirror::CHANGED`].
macro_rules! since {
    ($stamp:literal) => {
        concat!("(", $stamp, " >= $4 OR ", $stamp, " = ANY($5))")
    };
}
pub(crate) use since;

/// One mirrored row, for a `changed` notification.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum RowKey {
    Conversation(ConversationKey),
    User(Id),
}

pub(crate) async fn sync(engine: Engine, user: UserKey, params: SyncRows) -> Reply<Synced> {
    let cursor = decode_cursor(params.cursor.as_deref())?;
    let sync = engine.read(move |tx| {
        let mut pager = Pager::new(tx, &user, cursor, params.limit)?;
        pager.add::<Conversations>(tx)?;
        pager.add::<Profiles>(tx)?;
        pager.finish()
    });
    sync.await
}

/// The rows as they stand, in as many frames as they need.
pub(crate) fn load_changed(
    tx: &mut Tx<'_>,
    user: &UserKey,
    rows: impl IntoIterator<Item = RowKey>,
) -> Result<Vec<Changes>> {
    let mut frames = Frames::default();
    for row in rows {
        match row {
            RowKey::Conversation(key) => frames.add::<Conversations>(tx, user, key)?,
            RowKey::User(id) => frames.add::<Profiles>(tx, user, id)?,
        }
    }
    Ok(frames.0.into_iter().map(|(changes, _)| changes).collect())
}

#[derive(Default)]
struct Frames(Vec<(Changes, Room)>);

impl Frames {
    fn add<M: Mirror>(&mut self, tx: &mut Tx<'_>, user: &UserKey, key: M::Key) -> Result<()> {
        let Some(row) = M::load(tx, user, &[key])?.pop().flatten() else { return Ok(()) };
        loop {
            if let Some((changes, room)) = self.0.last_mut()
                && room.take(&row)
            {
                M::list(changes).push(row);
                return Ok(());
            }
            self.0.push((Changes::default(), Room::new(Limit(usize::MAX))));
        }
    }
}
