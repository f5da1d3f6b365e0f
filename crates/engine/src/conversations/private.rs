//! What a member changes for themselves alone: pin, mute and delete.

use hongyan_protocol::{
    Id, Seq,
    conversations::{Conversation, DeleteConversation, UpdateConversation},
};
use hongyan_store::Tx;

use super::{ConversationKey, Member, Viewer, lock, summarise_one};
use crate::{
    Engine,
    access::UserKey,
    error::{Reply, Result, internal},
    sync::RowKey,
};

pub(crate) async fn update(engine: Engine, user: UserKey, params: UpdateConversation) -> Reply<Conversation> {
    let UpdateConversation { conversation, pinned, muted } = params;
    let update = change(engine, user, conversation, move |_, _, member| {
        member.pinned = pinned.applied_or(member.pinned, false);
        member.muted = muted.applied_or(member.muted, false);
        Ok(())
    });
    update.await
}

pub(crate) async fn delete(engine: Engine, user: UserKey, params: DeleteConversation) -> Reply<Conversation> {
    let delete = change(engine, user, params.conversation, move |tx, viewer, member| {
        let through = params.seq.min(viewer.head());
        member.own_unread = own_unread_after(tx, viewer.log.key, member, through)?;
        member.cleared = member.cleared.max(through);
        Ok(())
    });
    delete.await
}

async fn change(
    engine: Engine,
    user: UserKey,
    conversation: Id,
    apply: impl Fn(&mut Tx<'_>, &Viewer, &mut Member) -> Result<()> + Send + 'static,
) -> Reply<Conversation> {
    let change = engine.write([lock(user.app, &conversation)], move |write| {
        let viewer = Viewer::load(write, &user.clone().into(), &conversation)?;
        let (key, old) = (viewer.log.key, viewer.member.as_ref().ok_or_else(internal)?);
        let mut new = old.clone();
        apply(write, &viewer, &mut new)?;
        if (new.pinned, new.muted, new.cleared) != (old.pinned, old.muted, old.cleared) {
            let params = (key, &user.id, new.pinned, new.muted, new.cleared, new.own_unread, write.stamp());
            write.execute(
                "UPDATE members
                 SET pinned = $3, muted = $4, cleared_seq = $5, own_unread = $6, version = version + 1, stamp = $7
                 WHERE conversation = $1 AND user_id = $2",
                params,
            )?;
            write.changed(user.clone(), RowKey::Conversation(key));
        }
        summarise_one(write, Some(&user.id), key)
    });
    change.await
}

/// What `own_unread` becomes once the member has read or cleared through `seq`.
///
/// Rows are counted only when `seq` falls among the member's own messages, and then only those that it passes, so no
/// row is counted twice for one member.
pub(super) fn own_unread_after(tx: &mut Tx<'_>, key: ConversationKey, member: &Member, seq: Seq) -> Result<i64> {
    // The `|| ''` keeps the planner to the range of seqs, and off the index of all that this member ever sent.
    const PASSED: &str = "
        SELECT count(*) FROM events
        WHERE conversation = $1 AND seq BETWEEN $2 AND $3 AND sender || '' = $4 AND type = 'message.created'";
    if seq >= member.last_sent {
        return Ok(0);
    }
    let mut remaining = member.own_unread;
    for (from, through) in member.visible((member.seen() + 1, seq)) {
        remaining -= tx.one::<i64>(PASSED, (key, from, through, &member.user))?;
    }
    Ok(remaining)
}
