//! Fills one page of `sync`, and moves the cursor.

use hongyan_protocol::{
    Limit,
    sync::{Changes, Synced},
};
use hongyan_store::{Position, Tx};
use serde::{Deserialize, Serialize};

use super::Mirror;
use crate::{
    access::UserKey,
    error::Result,
    paging::{Room, bad_cursor, encode_cursor},
};

/// Rows are loaded this many at a time, since a few large ones may fill the page.
const CHUNK: usize = 32;

#[derive(Serialize, Deserialize)]
pub(super) struct Cursor {
    epoch: String,
    /// What the device held when this round of pages began. `None` is nothing.
    since: Option<Position>,
    /// Set between the pages of a round.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    round: Option<Round>,
}

#[derive(Serialize, Deserialize)]
struct Round {
    /// Fixed at the first page. A row that changes behind the paging is after it, and comes in the next round.
    began: Position,
    after: Place,
}

/// A kind of row, and the key of the last one handled.
type Place = (String, serde_json::Value);

pub(super) struct Pager<'a> {
    user: &'a UserKey,
    epoch: String,
    since: Option<Position>,
    began: Position,
    reset: bool,
    /// Where the last page ended, until this one has got there.
    resume: Option<Place>,
    /// Where this page ended, once it is full.
    full_at: Option<Place>,
    room: Room,
    changes: Changes,
}

impl<'a> Pager<'a> {
    pub(super) fn new(tx: &mut Tx<'_>, user: &'a UserKey, cursor: Option<Cursor>, limit: Limit) -> Result<Self> {
        let (now, epoch) = (tx.position()?, tx.epoch().to_owned());
        // A position in the future means that the store was put back to an older copy without a new epoch.
        let reset = cursor.as_ref().is_some_and(|cursor| {
            cursor.epoch != epoch || cursor.since.as_ref().is_some_and(|since| since.next > now.next)
        });
        let (since, round) = cursor.filter(|_| !reset).map_or((None, None), |cursor| (cursor.since, cursor.round));
        let (began, resume) = round.map_or((now, None), |round| (round.began, Some(round.after)));
        let (room, changes) = (Room::new(limit), Changes::default());
        Ok(Self { user, epoch, since, began, reset, resume, full_at: None, room, changes })
    }

    /// Adds the changed rows of one kind. Every page must be offered the kinds in the same order.
    pub(super) fn add<M: Mirror>(&mut self, tx: &mut Tx<'_>) -> Result<()> {
        let mut after: M::Key = match self.resume.take_if(|(name, _)| name == M::NAME) {
            Some((_, serde_json::Value::Null)) => M::Key::default(),
            Some((_, key)) => serde_json::from_value(key).map_err(|_| bad_cursor())?,
            None if self.resume.is_some() || self.full_at.is_some() => return Ok(()),
            None => M::Key::default(),
        };
        let mut handled_any = false;
        let since = self.since.clone().unwrap_or_default();
        loop {
            let params = (self.user.app, &self.user.id, &after, since.next, &since.pending, CHUNK);
            let keys: Vec<M::Key> = tx.all(M::CHANGED, params)?;
            let (rows, is_last_chunk) = (M::load(tx, self.user, &keys)?, keys.len() < CHUNK);
            for (key, row) in keys.into_iter().zip(rows) {
                if let Some(row) = row.filter(|row| self.since.is_some() || !M::is_tombstone(row)) {
                    if !self.room.take(&row) {
                        // The first row of a page always fits, so with none handled this kind is at its start.
                        self.full_at = Some((M::NAME.to_owned(), serde_json::json!(handled_any.then_some(after))));
                        return Ok(());
                    }
                    M::list(&mut self.changes).push(row);
                }
                (after, handled_any) = (key, true);
            }
            if is_last_chunk {
                return Ok(());
            }
        }
    }

    pub(super) fn finish(self) -> Result<Synced> {
        let Self { epoch, since, began, reset, resume, full_at, changes, .. } = self;
        if resume.is_some() {
            return Err(bad_cursor().into());
        }
        let cursor = match full_at {
            Some(after) => Cursor { epoch, since, round: Some(Round { began, after }) },
            None => Cursor { epoch, since: Some(began), round: None },
        };
        Ok(Synced { changes, has_more: cursor.round.is_some(), cursor: encode_cursor(&cursor), reset })
    }
}
