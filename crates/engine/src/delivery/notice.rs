use hongyan_protocol::{Id, Seq, conversations::Receipt, events::Event};
use serde::{Deserialize, Serialize};

use crate::{
    access::{Revocation, UserKey},
    apps::AppKey,
    conversations::ConversationKey,
    sync::RowKey,
};

/// Something that has been committed, and that sockets on any node may need to hear of.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Notice {
    Event {
        to: Audience,
        event: Box<Event>,
    },
    Receipt {
        to: Audience,
        receipt: Receipt,
    },
    /// A row that the user's devices mirror has changed. It is read only if one of them is connected.
    Changed {
        user: UserKey,
        row: RowKey,
    },
    /// These users get the group's events from `since` on. It comes before the event that adds them.
    Joined {
        group: ConversationKey,
        app: AppKey,
        users: Vec<Id>,
        since: Seq,
    },
    /// It comes after the event that removes them.
    Left {
        group: ConversationKey,
        app: AppKey,
        users: Vec<Id>,
    },
    Revoked {
        user: UserKey,
        device: Option<Id>,
        revocation: Revocation,
    },
    AppDeleted {
        app: AppKey,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Audience {
    One(UserKey),
    Two(UserKey, Id),
    /// Whoever is a member at the event's seq.
    Group(ConversationKey),
}

impl Audience {
    /// A user and, if it is somebody else, their peer.
    pub(crate) fn with_peer(user: UserKey, peer: Option<&Id>) -> Self {
        match peer {
            Some(peer) if *peer != user.id => Self::Two(user, peer.clone()),
            _ => Self::One(user),
        }
    }
}
