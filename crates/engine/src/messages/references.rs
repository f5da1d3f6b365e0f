//! What a new message refers to: the one that it answers or copies, and the users whom it mentions.

use hongyan_protocol::{
    Code,
    conversations::ConversationKind,
    messages::{Mentions, Message, MessageKey},
};
use hongyan_store::Tx;

use super::{Draft, send::check_content};
use crate::{
    access::Actor,
    conversations::{Content, Log, Viewer},
    error::{Failure, Result},
    groups, users,
};

/// The content to store, once the sender's right to all that it refers to is checked. A plain message costs no query.
pub(super) fn resolve(tx: &mut Tx<'_>, draft: &Draft, log: Option<&Log>) -> Result<Content> {
    let (address, mut content) = (&draft.address, draft.content.clone());
    let actor =
        || Actor { app: address.app, user: address.sender.clone().filter(|_| !address.by_backend), has_api_key: false };
    if let Some(seq) = content.reply_to {
        visible(tx, &actor(), &MessageKey { conversation: address.conversation.clone(), seq }, "reply_to")?;
    }
    if let Some(mentions) = &content.mentions {
        users::require_all(tx, address.app, &mentions.users, "mentions.users")?;
        if mentions.all && log.is_some_and(|log| log.kind == ConversationKind::Group) {
            groups::check_mention_of_all(tx, &actor(), &address.conversation)?;
        }
    }
    if let Some(original) = &draft.forward {
        let Message { text, data, recalled, .. } = visible(tx, &actor(), original, "forward")?;
        if recalled {
            return Err(Code::Conflict.because("that message has been recalled").at("forward").into());
        }
        content = Content { text, data, forwarded: true, ..content };
        check_content(&content)?;
    }
    Ok(content)
}

/// The `user_id`s of a message's rows in `mentions`.
pub(super) fn mentioned(mentions: &Mentions) -> impl Iterator<Item = &str> {
    mentions.users.iter().map(|user| &**user).chain(mentions.all.then_some(""))
}

fn visible(tx: &mut Tx<'_>, actor: &Actor, key: &MessageKey, field: &str) -> Result<Message> {
    let viewer = Failure::outcome(Viewer::load(tx, actor, &key.conversation))?.map_err(|refusal| refusal.at(field))?;
    viewer.message(tx, key.seq, field)
}
