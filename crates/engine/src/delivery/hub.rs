use std::{cell::LazyCell, sync::Arc};

use foldhash::{HashMap, HashSet};
use hongyan_protocol::{Id, Notification, Seq, limits, socket::CloseCode};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{
    Audience, Link, Notice,
    link::{Wakeups, notification},
    roster::Roster,
};
use crate::{
    access::UserKey,
    conversations::ConversationKey,
    error::{Reply, unavailable},
    sync::RowKey,
};

/// Rows that may wait to be read for one user's `changed`. Past that, `sync` is the cheaper way.
const CHANGED_ROWS: usize = 2000;

/// Turns notices into frames for this node's sockets. Nothing here waits or touches the store.
#[derive(Default)]
pub(crate) struct Hub {
    state: Mutex<State>,
    rows_changed: Notify,
}

#[derive(Default)]
struct State {
    door: Door,
    roster: Roster,
    changed: HashMap<UserKey, HashSet<RowKey>>,
}

#[derive(Default, PartialEq)]
enum Door {
    /// Notices may be missed, so no socket can be promised its events.
    #[default]
    Shut,
    Open,
    Stopped,
}

impl Hub {
    pub(crate) fn open(&self) {
        let mut state = self.state.lock();
        if state.door == Door::Shut {
            state.door = Door::Open;
        }
    }

    /// Closes every socket, and refuses new ones until [`Self::open`].
    pub(crate) fn shut(&self) {
        self.close_all(Door::Shut, CloseCode::OUT_OF_TOUCH);
    }

    pub(crate) fn stop(&self) {
        self.close_all(Door::Stopped, CloseCode::STOPPING);
    }

    pub(crate) fn check_open(&self) -> Reply<()> {
        self.state.lock().door.check_open()
    }

    /// Starts queueing frames for `link`. For its groups' frames, read them next and call [`Self::admit`].
    pub(crate) fn register(&self, link: Arc<Link>) -> Reply<()> {
        let mut state = self.state.lock();
        state.door.check_open()?;
        state.roster.add(link);
        Ok(())
    }

    pub(crate) fn admit(&self, link: &Arc<Link>, groups: Vec<(ConversationKey, Seq)>) {
        let mut wakeups = Wakeups::default();
        let mut state = self.state.lock();
        state.roster.load_groups(link, groups);
        let on_device = state.roster.links(&link.user).iter().filter(|it| it.device == link.device && !it.is_closed());
        for oldest in on_device.rev().skip(limits::DEVICE_SOCKETS) {
            oldest.close(CloseCode::TOO_MANY_SOCKETS, &mut wakeups);
        }
    }

    pub(crate) fn unregister(&self, link: &Arc<Link>) {
        self.state.lock().roster.remove(link);
    }

    /// Whether anyone in `audience` but `sender` is connected here.
    pub(crate) fn reaches_others(&self, audience: &Audience, seq: Seq, sender: Option<&Id>) -> bool {
        self.state.lock().roster.reach(audience, seq).any(|link| Some(&link.user.id) != sender && !link.is_closed())
    }

    /// Queues the frames, for sockets that are woken when the result is dropped.
    pub(crate) fn deliver(&self, notices: Vec<Notice>) -> Wakeups {
        let mut wakeups = Wakeups::default();
        let mut state = self.state.lock();
        notices.into_iter().for_each(|notice| state.apply(notice, &mut wakeups));
        if !state.changed.is_empty() {
            self.rows_changed.notify_one();
        }
        wakeups
    }

    /// Waits for rows that connected users must be sent.
    pub(super) async fn take_changed(&self) -> HashMap<UserKey, HashSet<RowKey>> {
        self.rows_changed.notified().await;
        std::mem::take(&mut self.state.lock().changed)
    }

    /// Pushes what has no place in any order.
    pub(crate) fn push(&self, user: &UserKey, params: &impl Notification) {
        let mut wakeups = Wakeups::default();
        self.state.lock().push(&Audience::One(user.clone()), 0, params, &mut wakeups);
    }

    pub(crate) fn close(&self, user: &UserKey, code: CloseCode) {
        let mut wakeups = Wakeups::default();
        self.state.lock().roster.links(user).iter().for_each(|link| link.close(code, &mut wakeups));
    }

    fn close_all(&self, door: Door, code: CloseCode) {
        let mut wakeups = Wakeups::default();
        let mut state = self.state.lock();
        if state.door != Door::Stopped {
            state.roster.all_links().for_each(|link| link.close(code, &mut wakeups));
            *state = State { door, ..State::default() };
        }
    }
}

impl Door {
    fn check_open(&self) -> Reply<()> {
        match self {
            Self::Open => Ok(()),
            Self::Shut => Err(unavailable("the server is out of touch with its database")),
            Self::Stopped => Err(unavailable("the server is stopping")),
        }
    }
}

impl State {
    fn apply(&mut self, notice: Notice, wakeups: &mut Wakeups) {
        match notice {
            Notice::Event { to, event } => self.push(&to, event.seq, &*event, wakeups),
            Notice::Receipt { to, receipt } => self.push(&to, 0, &receipt, wakeups),
            Notice::Changed { user, row } => self.note_changed(user, row, wakeups),
            Notice::Joined { group, app, users, since } => {
                users.into_iter().for_each(|id| self.roster.join(group, UserKey { app, id }, since));
            }
            Notice::Left { group, app, users } => {
                users.into_iter().for_each(|id| self.roster.leave(group, &UserKey { app, id }));
            }
            Notice::Revoked { user, device, revocation } => {
                for link in self.roster.links(&user) {
                    // The notice may come after a socket that has a newer token.
                    if device.as_ref().is_none_or(|device| *device == link.device)
                        && revocation.covers(&link.grant.lock())
                    {
                        link.close(CloseCode::REVOKED, wakeups);
                    }
                }
            }
            Notice::AppDeleted { app } => {
                let links = self.roster.all_links().filter(|link| link.user.app == app);
                links.for_each(|link| link.close(CloseCode::BANNED, wakeups));
            }
        }
    }

    fn push(&self, to: &Audience, seq: Seq, params: &impl Notification, wakeups: &mut Wakeups) {
        let frame = LazyCell::new(|| notification(params));
        self.roster.reach(to, seq).for_each(|link| link.push(&frame, wakeups));
    }

    fn note_changed(&mut self, user: UserKey, row: RowKey, wakeups: &mut Wakeups) {
        let links = self.roster.links(&user);
        if links.is_empty() {
            return;
        }
        let rows = self.changed.entry(user).or_default();
        rows.insert(row);
        if rows.len() > CHANGED_ROWS {
            rows.clear();
            links.iter().for_each(|link| link.close(CloseCode::TOO_SLOW, wakeups));
        }
    }
}
