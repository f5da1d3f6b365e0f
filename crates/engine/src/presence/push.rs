//! The `presence` notification. One task reads each entry after its commit, so the last push is the latest state.

use std::time::Duration;

use foldhash::HashSet;
use hongyan_protocol::{Id, Millis, presence::Presence};
use hongyan_store::Tx;

use super::view::view;
use crate::{Engine, access::UserKey, contacts, conversations::ConversationKey, error::Result, groups};

const USERS_IN_A_READ: usize = 64;

pub(super) async fn push_changes(engine: Engine) {
    loop {
        let users: Vec<UserKey> = engine.hub.changed_presence.take().await.into_keys().collect();
        for users in users.chunks(USERS_IN_A_READ).take_while(|_| engine.hub.has_watchers()) {
            let (subjects, now) = (users.to_vec(), engine.clock.now());
            let read = engine
                .read(move |tx| subjects.iter().map(|user| Change::load(tx, user, now)).collect::<Result<Vec<_>>>());
            let Ok(changes) = read.await else {
                tokio::time::sleep(Duration::from_secs(1)).await;
                users.iter().for_each(|user| engine.hub.changed_presence.add(user.clone(), |()| {}));
                continue;
            };
            for (user, Change { presence, groups, blocked }) in users.iter().zip(changes) {
                engine.hub.push_presence(user, &groups, &presence, |watcher| !blocked.contains(watcher));
            }
        }
    }
}

struct Change {
    presence: Presence,
    groups: Vec<ConversationKey>,
    blocked: HashSet<Id>,
}

impl Change {
    fn load(tx: &mut Tx<'_>, user: &UserKey, now: Millis) -> Result<Self> {
        let anybody = user.other(&Id::default()).into();
        Ok(Self {
            presence: view(tx, &anybody, std::slice::from_ref(&user.id), now)?.remove(0),
            groups: groups::of_user(tx, user)?.into_iter().map(|(group, _)| group).collect(),
            blocked: contacts::blocks::blocked_by(tx, user)?.into_iter().collect(),
        })
    }
}
