//! `messages.send`, inside the transaction. A whole batch takes one read and three writes.

use std::collections::hash_map;

use foldhash::{HashMap, HashSet};
use hongyan_protocol::{Code, Id, Millis, Seq, conversations::ConversationKind, events::EventType, settings::Settings};

use super::{
    Draft, Stored,
    rules::{Facts, Membership},
};
use crate::{
    access::UserKey,
    apps::AppKey,
    conversations::{Appender, ConversationKey, Entry, Log},
    db::Write,
    delivery::Audience,
    error::{Failure, Reply, Result, internal},
    settings,
    sync::RowKey,
    users,
};

/// Stores the drafts in order. One that is refused takes no seq, and does not stop the next.
pub(crate) fn store(write: &mut Write<'_, '_>, drafts: &[&Draft]) -> Result<Vec<Reply<Stored>>> {
    let facts = Facts::load(write, drafts)?;
    let mut batch = Batch::default();
    let outcomes = drafts.iter().zip(facts).map(|(draft, facts)| Failure::outcome(batch.add(write, draft, facts)));
    let outcomes = outcomes.collect::<Result<_>>()?;
    batch.appender.store(write)?;
    write.execute_each(
        "UPDATE members SET own_unread = own_unread + $3, last_sent_seq = $4 WHERE conversation = $1 AND user_id = $2",
        batch.own.iter().map(|((conversation, user), (count, last))| (conversation, user, count, last)),
    )?;
    Ok(outcomes)
}

/// What the batch has done so far, which the facts that were read before it cannot show.
#[derive(Default)]
struct Batch<'a> {
    appender: Appender,
    opened: HashSet<(AppKey, &'a Id)>,
    originals: HashMap<(ConversationKey, Option<&'a Id>, &'a Id), (Seq, Millis)>,
    /// For each member who has sent: how many, and the last seq.
    own: HashMap<(ConversationKey, &'a Id), (i64, Seq)>,
    settings: HashMap<AppKey, Settings>,
}

impl<'a> Batch<'a> {
    fn add(&mut self, write: &mut Write<'_, '_>, draft: &'a Draft, mut facts: Option<Facts>) -> Result<Stored> {
        if self.opened.contains(&(draft.app, &draft.conversation)) {
            facts = Facts::load(write, &[draft])?.pop().flatten();
        }
        let facts = facts.ok_or_else(|| Code::Unauthorized.because("the app has been deleted"))?;

        // A retry is answered before any rule is asked: the first try has already succeeded.
        if let (Some(log), Some(client_id)) = (&facts.log, &draft.client_id)
            && let Some(&(seq, created_at)) =
                facts.original.as_ref().or(self.originals.get(&(log.key, draft.sender.as_ref(), client_id)))
        {
            let audience = audience(write, draft, log, facts.membership.as_ref())?;
            return Ok(Stored { seq, created_at, duplicate: true, audience });
        }

        facts.allow(draft)?;
        if let (None, Some(to)) = (&facts.log, &draft.to) {
            users::require(write, &UserKey { app: draft.app, id: to.clone() }, "to")?;
        }
        self.take_from_rate(write, draft, &facts)?;

        let (log, is_member) = match facts.log {
            Some(log) => (log, facts.membership.as_ref().is_some_and(|membership| membership.is_present)),
            None => (self.open(write, draft)?, true),
        };
        let audience = audience(write, draft, &log, facts.membership.as_ref())?;
        let (sender, client_id, content) = (draft.sender.clone(), draft.client_id.clone(), draft.content.clone());
        let entry = Entry { kind: EventType::MessageCreated, sender, client_id, content };
        let seq = self.appender.append(write, &log, entry, audience.clone());
        if let Some(client_id) = &draft.client_id {
            self.originals.insert((log.key, draft.sender.as_ref(), client_id), (seq, write.now));
        }
        if let Some(sender) = draft.sender.as_ref().filter(|_| is_member) {
            let own = self.own.entry((log.key, sender)).or_default();
            *own = (own.0 + 1, seq);
        }
        Ok(Stored { seq, created_at: write.now, duplicate: false, audience })
    }

    fn take_from_rate(&mut self, write: &mut Write<'_, '_>, draft: &Draft, facts: &Facts) -> Result<()> {
        let (Some(id), Some(sender), false) = (&draft.sender, &facts.sender, draft.by_backend) else { return Ok(()) };
        let settings = match self.settings.entry(draft.app) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(unknown) => unknown.insert(settings::load(write, draft.app)?),
        };
        let rate = sender.send_rate.unwrap_or(settings.send_rate);
        Ok(write.send_rates().take(UserKey { app: draft.app, id: id.clone() }, rate, write.now)?)
    }

    /// Creates a direct or system conversation, for its first message.
    fn open(&mut self, write: &mut Write<'_, '_>, draft: &'a Draft) -> Result<Log> {
        let (app, to) = (draft.app, draft.to.as_ref().ok_or_else(internal)?);
        let (kind, sides) = match &draft.sender {
            None => (ConversationKind::System, vec![(to, None)]),
            Some(sender) if sender == to => (ConversationKind::Direct, vec![(to, Some(to))]),
            Some(sender) => (ConversationKind::Direct, vec![(to, Some(sender)), (sender, Some(to))]),
        };
        let log = Log::create(write, app, &draft.conversation, kind)?;
        let stamp = write.stamp();
        write.execute_each(
            "INSERT INTO members (conversation, app, user_id, peer, joined_seq, since_seq, activity, stamp, created_stamp)
             VALUES ($1, $2, $3, $4, 1, 1, 0, $5, $5)",
            sides.iter().map(|(user, peer)| (log.key, app, user, peer, stamp)),
        )?;
        for (id, peer) in sides {
            let rows = [RowKey::Conversation(log.key)].into_iter().chain(peer.cloned().map(RowKey::User));
            rows.for_each(|row| write.changed(UserKey { app, id: id.clone() }, row));
        }
        self.opened.insert((app, &draft.conversation));
        Ok(log)
    }
}

fn audience(write: &mut Write<'_, '_>, draft: &Draft, log: &Log, membership: Option<&Membership>) -> Result<Audience> {
    let pair = |id: &Id, peer: Option<&Id>| Audience::with_peer(UserKey { app: draft.app, id: id.clone() }, peer);
    Ok(match (&draft.to, &draft.sender, membership) {
        _ if log.kind == ConversationKind::Group => Audience::Group(log.key),
        (Some(to), sender, _) => pair(to, sender.as_ref()),
        (None, Some(sender), Some(membership)) => pair(sender, membership.peer.as_ref()),
        (None, ..) => {
            const SIDES: &str = "SELECT user_id, peer FROM members WHERE conversation = $1 LIMIT 1";
            let (user, peer): (Id, Option<Id>) = write.one(SIDES, (log.key,))?;
            pair(&user, peer.as_ref())
        }
    })
}
