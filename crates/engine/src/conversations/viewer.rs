//! A conversation through one caller's eyes. Stored content is read only through here.

use const_format::formatcp;
use hongyan_protocol::{Code, Error, Id, Seq, events::Event, messages::Message};
use hongyan_store::{FromRow, Row, Tx};

use super::{
    LOG, Log, MEMBER, Member, Span,
    log::{EVENT, Placed},
};
use crate::{access::Actor, error::Result, groups, paging::Page};

pub(super) const VIEWER_BY_ID: &str = formatcp!(
    "SELECT {LOG}, {MEMBER} FROM conversations c LEFT JOIN members m ON m.conversation = c.key AND m.user_id = $3
     WHERE c.app = $1 AND c.id = $2"
);

pub(crate) struct Viewer {
    pub(crate) log: Log,
    /// `None` is the backend, which sees everything.
    pub(crate) member: Option<Member>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    Events,
    Messages,
    MessagesNewestFirst,
}

const EVENTS: &str = formatcp!("SELECT {EVENT} FROM events e WHERE e.conversation = $1 AND e.seq BETWEEN $2 AND $3");
const MESSAGES: &str = formatcp!("{EVENTS} AND e.type = 'message.created'");

impl Viewer {
    /// To a user who was never in it, a conversation does not exist.
    pub(crate) fn load(tx: &mut Tx<'_>, actor: &Actor, id: &Id) -> Result<Self> {
        let viewer: Option<Self> = tx.optional(VIEWER_BY_ID, (actor.app, id, &actor.user))?;
        Ok(viewer.filter(|viewer| viewer.member.is_some() || actor.user.is_none()).ok_or_else(|| unknown(id))?)
    }

    /// The same, for what only a present member may know.
    pub(crate) fn load_present(tx: &mut Tx<'_>, actor: &Actor, id: &Id) -> Result<Self> {
        let viewer = Self::load(tx, actor, id)?;
        if viewer.member.as_ref().is_some_and(|member| member.left.is_some()) {
            return Err(groups::not_a_member().into());
        }
        Ok(viewer)
    }

    pub(crate) fn sees(&self, seq: Seq) -> bool {
        !self.visible((seq, seq)).is_empty()
    }

    /// A former member does not learn how the log has grown.
    pub(crate) fn head(&self) -> Seq {
        self.member.as_ref().and_then(|member| member.left).unwrap_or(self.log.head)
    }

    pub(crate) fn first_seq(&self) -> Seq {
        self.visible((1, Seq::MAX)).first().map_or(self.head() + 1, |(first, _)| *first)
    }

    pub(super) fn visible(&self, (from, through): Span) -> Vec<Span> {
        let within = (from.max(1), through.min(self.log.head));
        match &self.member {
            Some(member) => member.visible(within).collect(),
            None => Vec::from_iter((within.0 <= within.1).then_some(within)),
        }
    }

    /// Fills `page` with what is visible in `within`.
    pub(crate) fn read(&self, tx: &mut Tx<'_>, reading: Reading, within: Span, page: &mut Page<Event>) -> Result<()> {
        let (sql, mut spans) = match reading {
            Reading::Events => (formatcp!("{EVENTS} ORDER BY e.seq LIMIT $4"), self.visible(within)),
            Reading::Messages => (formatcp!("{MESSAGES} ORDER BY e.seq LIMIT $4"), self.with_messages(within)),
            Reading::MessagesNewestFirst => {
                (formatcp!("{MESSAGES} ORDER BY e.seq DESC LIMIT $4"), self.with_messages(within))
            }
        };
        if reading == Reading::MessagesNewestFirst {
            spans.reverse();
        }
        for (from, through) in spans {
            let params = (self.log.key, from, through, page.wanted());
            tx.scan(sql, params, |event: Placed| page.push(event.into_event(&self.log.id)))?;
            if page.has_more {
                break;
            }
        }
        Ok(())
    }

    /// The last message that each viewer may see, in one round trip.
    pub(super) fn last_messages(tx: &mut Tx<'_>, viewers: &[&Self]) -> Result<Vec<Option<Message>>> {
        let spans = each_span(viewers, |viewer| viewer.with_messages((1, Seq::MAX)));
        let found: Vec<Option<Placed>> = tx.optional_each(
            formatcp!("{MESSAGES} ORDER BY e.seq DESC LIMIT 1"),
            spans.iter().map(|&(index, (from, through))| (viewers[index].log.key, from, through)),
        )?;
        let mut last = vec![None; viewers.len()];
        for ((index, _), event) in spans.into_iter().zip(found) {
            if let Some(event) = event {
                last[index] = event.into_event(&viewers[index].log.id).message;
            }
        }
        Ok(last)
    }

    /// Each viewer's unread count, in one round trip. It is a subtraction, however many messages there are.
    pub(super) fn unread_counts(tx: &mut Tx<'_>, viewers: &[&Self]) -> Result<Vec<i64>> {
        let spans = each_span(viewers, |viewer| {
            viewer.member.as_ref().map_or_else(Vec::new, |member| viewer.with_messages((member.seen() + 1, Seq::MAX)))
        });
        let found: Vec<Option<i64>> = tx.optional_each(
            "SELECT last.messages - coalesce(previous.messages, 0)
             FROM events last LEFT JOIN events previous ON previous.conversation = $1 AND previous.seq = $2
             WHERE last.conversation = $1 AND last.seq = $3",
            spans.iter().map(|&(index, (from, through))| (viewers[index].log.key, from - 1, through)),
        )?;
        let mut unread: Vec<i64> = viewers.iter().map(|it| it.member.as_ref().map_or(0, |it| -it.own_unread)).collect();
        spans.into_iter().zip(found).for_each(|((index, _), messages)| unread[index] += messages.unwrap_or(0));
        Ok(unread)
    }

    /// Leaves out the end of the log, where there are only other events.
    fn with_messages(&self, (from, through): Span) -> Vec<Span> {
        self.visible((from, through.min(self.log.last_message_seq)))
    }
}

impl FromRow for Viewer {
    const WIDTH: usize = Log::WIDTH + Member::WIDTH;

    fn read(row: &mut Row<'_>) -> hongyan_store::Result<Self> {
        Ok(Self { log: row.take()?, member: row.take()? })
    }
}

pub(crate) fn unknown(id: &Id) -> Error {
    Code::NotFound.because(format!("there is no conversation `{id}`")).at("conversation")
}

/// All the viewers' spans, each with its viewer's index.
fn each_span(viewers: &[&Viewer], spans: impl Fn(&Viewer) -> Vec<Span>) -> Vec<(usize, Span)> {
    let numbered = viewers.iter().enumerate();
    numbered.flat_map(|(index, viewer)| spans(viewer).into_iter().map(move |span| (index, span))).collect()
}
